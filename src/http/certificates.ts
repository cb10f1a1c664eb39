import { UserError } from "../common/user-error.ts";

/** A certificate and its private key in PEM, and the only origin to which they are presented. */
export interface ClientCertificate {
  origin: string;
  cert: string;
  key: string;
}

const MAX_PEM_FILE_MIB = 16;

export async function readCertificates(path: string, flag = "--ca"): Promise<string> {
  const text = await readPemFile(path, flag);
  if (!text.includes("-----BEGIN CERTIFICATE-----"))
    throw new UserError(`${flag}: ${path} contains no PEM certificate.`);
  return text;
}

export async function readClientCertificate(
  origin: string,
  certPath: string | undefined,
  keyPath: string | undefined,
): Promise<ClientCertificate | undefined> {
  if (certPath === undefined) {
    if (keyPath !== undefined)
      throw new UserError("--key is the private key of --cert. For a bearer token, pass --api-key.");
    return undefined;
  }
  const cert = await readCertificates(certPath, "--cert");
  const key = keyPath === undefined ? cert : await readPemFile(keyPath, "--key");
  if (!key.includes("PRIVATE KEY-----"))
    throw new UserError(`${keyPath ?? certPath} contains no PEM private key. Pass it with --key.`);
  if (key.includes("ENCRYPTED"))
    throw new UserError(`The private key in ${keyPath ?? certPath} is encrypted. Decrypt it with openssl pkey.`);
  const { createSecureContext } = await import("node:tls");
  try {
    createSecureContext({ cert, key });
  } catch (error) {
    throw new UserError(`--cert and --key are not a usable pair: ${(error as Error).message}.`);
  }
  return { origin, cert, key };
}

async function readPemFile(path: string, flag: string): Promise<string> {
  const { readText } = await import("../common/files.ts");
  return readText(path, MAX_PEM_FILE_MIB).catch((error: Error) => {
    throw new UserError(`${flag}: ${error.message}`);
  });
}
