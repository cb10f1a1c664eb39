import { UserError } from "../common/user-error.ts";

/** Returns a `catch` handler that rethrows a server's startup error as a UserError. */
export function createListenErrorHandler(serverName: string): (error: Error) => never {
  return (error) => {
    throw new UserError(`The ${serverName} could not listen (${error.message}). Choose another --port or --host.`);
  };
}
