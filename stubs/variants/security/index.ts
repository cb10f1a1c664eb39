import principals from "./principals.ts";

export default [principals].flat();
