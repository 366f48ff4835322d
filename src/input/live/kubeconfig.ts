import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import type { User } from '@kubernetes/client-node/dist/config_types.js';
import { isRecord } from '../../model/decode.ts';
import { InputError } from '../../model/errors.ts';
import { valueAt } from '../../model/patch.ts';
import { listOf } from '../../model/words.ts';
import { textOf } from '../files/bytes.ts';
import type { ClusterAccess } from '../options.ts';
import { parseFully } from '../parse/yaml.ts';

interface Exec {
  apiVersion?: string;
  command?: string;
  env?: { name: string; value: string }[];
}

/** The parser's own message quotes the file, which holds credentials. */
function parsed(file: string): Record<string, unknown> {
  if (!existsSync(file)) throw new InputError('there is no such kubeconfig', { file, line: 0 });
  const text = textOf(file);
  let value: unknown;
  try {
    value = parseFully({ file, line: 1, text }) ?? {};
  } catch (error) {
    throw error instanceof InputError ? new InputError('the kubeconfig is not valid YAML', error.source) : error;
  }
  if (!isRecord(value)) throw new InputError('is not a kubeconfig', { file, line: 0 });
  return value;
}

/** Adds what kubectl does and the client library leaves out: `tokenFile`, and an exec plugin's path and environment. */
function completed(user: User, written: unknown, folder: string): User {
  const tokenFile = valueAt(written, ['user', 'tokenFile']);
  if (typeof tokenFile === 'string') {
    const token = readFileSync(resolve(folder, tokenFile), 'utf8');
    return { ...user, token: token.trim() };
  }
  const exec = user.exec as Exec | undefined;
  if (!exec?.command) return user;
  const info = { apiVersion: exec.apiVersion, kind: 'ExecCredential', spec: { interactive: false } };
  const env = [...(exec.env ?? []), { name: 'KUBERNETES_EXEC_INFO', value: JSON.stringify(info) }];
  const command = /[\\/]/.test(exec.command) ? resolve(folder, exec.command) : exec.command;
  return { ...user, exec: { ...exec, command, env } };
}

/** As in kubectl, the first file to give a name or a current context wins. */
function selected(files: readonly string[], wanted: string | undefined): KubeConfig {
  const parts = files.map((file) => {
    const written = parsed(file);
    const config = new KubeConfig();
    config.loadFromString(JSON.stringify(written), { onInvalidEntry: 'filter' });
    config.makePathsAbsolute(dirname(file));
    return { config, written, folder: dirname(file) };
  });
  const source = { file: files.join(delimiter), line: 0 };
  const name = wanted ?? parts.map(({ config }) => config.currentContext).find(Boolean);
  const contexts = parts.flatMap(({ config }) => config.contexts);
  const context = contexts.find((each) => each.name === name);
  if (!context) {
    const names = contexts.map((each) => each.name);
    const choices = names.length > 0 ? `give --context one of ${listOf(names, 8)}` : 'it has no contexts';
    throw new InputError(`${name ? `there is no context ${name}` : 'no context is current'}; ${choices}`, source);
  }
  const cluster = parts.flatMap(({ config }) => config.clusters).find((each) => each.name === context.cluster);
  if (!cluster || !/^https?:\/\//.test(cluster.server) || !URL.canParse(cluster.server)) {
    throw new InputError(`the cluster ${context.cluster} has no server such as https://HOST:PORT`, source);
  }
  let user: User = { name: context.user ?? 'anonymous' };
  const definedIn = parts.find(({ config }) => config.users.some((each) => each.name === user.name));
  if (definedIn) {
    const written = (definedIn.written['users'] as unknown[]).find((each) => valueAt(each, ['name']) === user.name);
    user = completed(definedIn.config.getUser(user.name)!, written, definedIn.folder);
  }
  const config = new KubeConfig();
  config.loadFromOptions({
    // The library refuses plain HTTP, as `kubectl proxy` serves it, unless verification is off.
    clusters: [{ ...cluster, skipTLSVerify: cluster.skipTLSVerify || cluster.server.startsWith('http:') }],
    users: [user],
    contexts: [{ ...context, user: user.name }],
    currentContext: context.name,
  });
  return config;
}

/** The library's `loadFromDefault` is not used, because with no kubeconfig it guesses at a server address. */
export function loadKubeconfig({ kubeconfig, context }: ClusterAccess): KubeConfig {
  if (kubeconfig !== undefined) return selected([kubeconfig], context);
  const candidates = (process.env['KUBECONFIG'] || join(homedir(), '.kube', 'config')).split(delimiter);
  const files = candidates.filter((file) => existsSync(file));
  if (files.length > 0) return selected(files, context);
  if (context === undefined && process.env['KUBERNETES_SERVICE_HOST'] && process.env['KUBERNETES_SERVICE_PORT']) {
    const config = new KubeConfig();
    config.loadFromCluster();
    return config;
  }
  throw new InputError(
    `there is no kubeconfig at ${listOf(candidates)}, so no cluster to read; give --kubeconfig or, to work without a cluster, a path or --topology`,
  );
}
