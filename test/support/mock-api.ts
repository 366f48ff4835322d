// A TLS server on loopback that answers as an empty API server, and stand-in exec plugins.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TLSSocket } from 'node:tls';
import { onTestFinished } from 'vitest';
import { folder } from './cli.ts';

export const EXEC_VERSION = 'client.authentication.k8s.io/v1';

function issueAll() {
  const cwd = mkdtempSync(join(tmpdir(), 'stowage-'));
  const issue = (name: string, issuer?: string, extension = 'basicConstraints=critical,CA:TRUE') => {
    const request = `req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=${name}`;
    const signing = issuer ? ` -CA ${issuer}.crt -CAkey ${issuer}.key` : '';
    const line = `${request} -addext ${extension} -keyout ${name}.key -out ${name}.crt${signing}`;
    execFileSync('openssl', line.split(' '), { cwd, stdio: 'pipe' });
    const read = (ending: string) => readFileSync(join(cwd, name + ending), 'utf8');
    return { cert: read('.crt'), key: read('.key') };
  };
  const all = {
    root: issue('root'),
    other: issue('other'),
    intermediate: issue('intermediate', 'root'),
    server: issue('server', 'intermediate', 'subjectAltName=IP:127.0.0.1,DNS:cluster.invalid'),
    jane: issue('jane', 'root'),
  };
  rmSync(cwd, { recursive: true });
  return all;
}

export const PKI = issueAll();

export const trusting = ({ cert }: { cert: string }) => ({
  'certificate-authority-data': Buffer.from(cert).toString('base64'),
});

const ANSWERS: Record<string, object> = {
  '/apis': { groups: [] },
  '/api/v1': { resources: [{ name: 'nodes', kind: 'Node', namespaced: false, verbs: ['list'] }] },
};

/** `intercept` gives a truthy value for a request that it has dealt with. */
export async function mockApi(intercept?: (request: IncomingMessage, response: ServerResponse) => unknown) {
  const seen: { headers: IncomingMessage['headersDistinct']; token?: string; client?: unknown }[] = [];
  const tls = { key: PKI.server.key, cert: PKI.server.cert + PKI.intermediate.cert, ca: PKI.root.cert };
  const server = createServer({ ...tls, requestCert: true, rejectUnauthorized: false }, (request, response) => {
    seen.push({
      headers: request.headersDistinct,
      token: request.headers.authorization?.replace('Bearer ', ''),
      client: (request.socket as TLSSocket).getPeerCertificate().subject?.CN,
    });
    if (!intercept?.(request, response)) response.end(JSON.stringify(ANSWERS[request.url!] ?? { items: [] }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  const kubeconfigFor = (user: object = {}, cluster: object = trusting(PKI.root)) => {
    const config = JSON.stringify({
      clusters: [{ name: 'test', cluster: { server: `https://127.0.0.1:${port}`, ...cluster } }],
      users: [{ name: 'test', user }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
      'current-context': 'test',
    });
    return join(folder({ config }), 'config');
  };
  return { seen, port, kubeconfigFor };
}

/** A shell script that runs `body` in its own folder, and then prints `status`. `$run` counts its runs. */
export function standInPlugin(body = '', status: object = { token: 'token-$run' }) {
  const answer = JSON.stringify({ apiVersion: EXEC_VERSION, kind: 'ExecCredential', status });
  const start = '#!/bin/sh\ncd "${0%/*}"\nread run < runs\nrun=$((run + 1))\necho $run > runs';
  const plugin = `${start}\necho "$KUBERNETES_EXEC_INFO" > info\n${body}\ncat <<END\n${answer}\nEND\n`;
  const dir = folder({ plugin, runs: '0\n' });
  const command = join(dir, 'plugin');
  chmodSync(command, 0o755);
  return {
    dir,
    user: (more = {}) => ({ exec: { apiVersion: EXEC_VERSION, command, interactiveMode: 'IfAvailable', ...more } }),
    runs: () => Number(readFileSync(join(dir, 'runs'), 'utf8')),
    info: () => JSON.parse(readFileSync(join(dir, 'info'), 'utf8')),
  };
}

/** Runs a program without blocking the mock server. Its standard input stays open. */
export function started(program: string, args: string[], env = {}) {
  const child = spawn(program, args, { env: { PATH: process.env.PATH, HOME: folder(), ...env } });
  onTestFinished(() => void child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) child[name].on('data', (chunk) => (output[name] += chunk));
  return { child, output, ended: once(child, 'close').then(([status]) => ({ status, ...output })) };
}
