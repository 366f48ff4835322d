import { once } from 'node:events';
import { existsSync, readFileSync, unwatchFile, watchFile } from 'node:fs';
import { createServer } from 'node:http';
import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { createSecureContext } from 'node:tls';
import { messageOf } from '../../input/live/client.ts';
import { InputError } from '../../model/errors.ts';
import type { Logger } from '../log.ts';
import type { PodWebhook } from './admission.ts';
import type { Metrics } from './metrics.ts';

export interface Address {
  /** Absent for every interface. */
  host?: string;
  port: number;
}

export interface KeyPairFiles {
  cert: string;
  key: string;
}

/** The API server takes objects of up to 3 MiB, and a review can hold two of them. */
const MOST_BYTES = 7 * 2 ** 20;
const CERTIFICATE_POLL_MS = 1000;

function reply(response: ServerResponse, status: number, body: string, type = 'text/plain; charset=utf-8'): void {
  response.writeHead(status, { 'content-type': type, 'content-length': Buffer.byteLength(body) }).end(body);
}

/** Returns the port, which the system chooses if 0 was asked for. */
export async function listen(server: Server, address: Address): Promise<number> {
  await once(server.listen(address), 'listening');
  return (server.address() as AddressInfo).port;
}

export function healthServer(metrics: Metrics, isReady: () => boolean): Server {
  return createServer((request, response) => {
    const path = request.url?.split('?')[0];
    if (path === '/healthz') reply(response, 200, 'ok\n');
    else if (path === '/readyz') reply(response, isReady() ? 200 : 503, isReady() ? 'ok\n' : 'not ready\n');
    else if (path === '/metrics') {
      metrics.registry.metrics().then(
        (text) => reply(response, 200, text, metrics.registry.contentType),
        (error: unknown) => reply(response, 500, messageOf(error)),
      );
    } else reply(response, 404, 'try /healthz, /readyz or /metrics\n');
  });
}

/** Passes on the parsed body, or undefined if it is too long or not JSON. */
function readJson(request: IncomingMessage, then: (body: unknown) => void): void {
  const chunks: Buffer[] = [];
  let bytes = 0;
  request.on('data', (chunk: Buffer) => {
    if ((bytes += chunk.length) <= MOST_BYTES) chunks.push(chunk);
  });
  request.on('end', () => {
    let body: unknown;
    try {
      if (bytes <= MOST_BYTES) body = JSON.parse(Buffer.concat(chunks).toString());
    } catch {
      // Answered as a bad request.
    }
    then(body);
  });
}

function readKeyPair(files: KeyPairFiles): { cert: Buffer; key: Buffer } {
  const pair = { cert: readFileSync(files.cert), key: readFileSync(files.key) };
  try {
    createSecureContext(pair);
  } catch (error) {
    throw new InputError(`${files.cert} and ${files.key} are not a certificate and its key: ${messageOf(error)}`);
  }
  return pair;
}

export function webhookServer(admission: PodWebhook, files: KeyPairFiles, metrics: Metrics, log: Logger): Server {
  // A certificate may be issued after the pod has started.
  const issued = existsSync(files.cert);
  if (!issued) log.info({ file: files.cert }, 'the webhook waits for its certificate');
  const server = createTlsServer(issued ? readKeyPair(files) : {}, (request, response) => {
    const started = performance.now();
    if (request.method !== 'POST') return reply(response, 405, 'POST an AdmissionReview\n');
    readJson(request, (body) => {
      const answer = admission.answer(body);
      if (!answer) return reply(response, 400, 'expected an AdmissionReview of at most 7 MiB\n');
      reply(response, 200, JSON.stringify(answer.review), 'application/json');
      metrics.admitted(answer.outcome, (performance.now() - started) / 1000);
      if (answer.outcome === 'failed') log.error({ error: messageOf(answer.error) }, 'admitted a pod unchanged');
    });
  });
  // The API server keeps an idle connection for 90 s, and a request on one that is closing would fail open.
  server.keepAliveTimeout = 120_000;
  const reload = (): void => {
    if (!existsSync(files.cert)) return;
    try {
      server.setSecureContext(readKeyPair(files));
      log.info('reloaded the certificate');
    } catch (error) {
      log.warn({ error: messageOf(error) }, 'kept the old certificate');
    }
  };
  // Polling follows the swap of symbolic links by which a kubelet updates a mounted Secret.
  for (const file of [files.cert, files.key]) {
    watchFile(file, { interval: CERTIFICATE_POLL_MS, persistent: false }, reload);
    server.on('close', () => unwatchFile(file, reload));
  }
  return server;
}
