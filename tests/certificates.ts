import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

/** Writes a self-signed certificate for 127.0.0.1, in both of its spellings, to `directory`. */
export function createCertificate(directory) {
  const [certPath, keyPath] = [join(directory, "cert.pem"), join(directory, "key.pem")];
  const request =
    "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1,IP:::ffff:7f00:1";
  execFileSync("openssl", [...request.split(" "), "-keyout", keyPath, "-out", certPath], { stdio: "ignore" });
  return { certPath, keyPath, tls: { cert: readFileSync(certPath), key: readFileSync(keyPath) } };
}
