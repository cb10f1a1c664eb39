import { type StubOptions, startStub } from "../stub.ts";

export async function runStubCommand(options: StubOptions): Promise<void> {
  const { url, apiKey, secondApiKey } = await startStub(options);
  console.log(url);
  // Only default keys are printed: a key that the user passed may be secret.
  if (options.apiKey === undefined) console.error(`API key: ${apiKey}`);
  if (options.secondApiKey === undefined) console.error(`Second API key: ${secondApiKey}`);
}
