/** No verdict is possible, for a cause that the user can fix. The message names the cause and the fix. */
export class UserError extends Error {
  override name = "UserError";
}
