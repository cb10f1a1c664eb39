import type { Address } from "../../fixture/listen.ts";
import { startModel } from "../../fixture/model/server.ts";
import { createListenErrorHandler } from "./listen-error.ts";

/** Serves the scripted model until the process is ended. */
export async function runModelCommand(options: Address): Promise<void> {
  const { url } = await startModel(options).catch(createListenErrorHandler("model"));
  console.log(url);
  console.log(
    `Base URL: ${url} for Anthropic clients, ${url}/v1 for OpenAI clients. Any API key and model name is accepted.`,
  );
}
