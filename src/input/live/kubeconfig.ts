import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import type { Context } from '@kubernetes/client-node/dist/config_types.js';
import type { Source } from '../../model/document.ts';
import { isRecord } from '../../model/decode.ts';
import { InputError } from '../../model/errors.ts';
import { valueAt } from '../../model/patch.ts';
import { listOf } from '../../model/words.ts';
import { textOf } from '../files/bytes.ts';
import type { ClusterAccess } from '../options.ts';
import { parseFully } from '../parse/yaml.ts';
import { tokenFileSource } from './credentials.ts';
import type { CredentialSource } from './credentials.ts';
import { proxyFromEnvironment } from './proxy.ts';
import { credentialSource, impersonationHeaders, writtenUser } from './user.ts';

export interface Connection {
  /** One cluster, user and context, with only what the client library handles as kubectl does. */
  config: KubeConfig;
  source?: CredentialSource;
  impersonation: Record<string, string[]>;
}

interface KubeconfigFile {
  config: KubeConfig;
  written: Record<string, unknown>;
  file: string;
}

const SERVICE_ACCOUNT_TOKEN = '/var/run/secrets/kubernetes.io/serviceaccount/token';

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

function loaded(file: string): KubeconfigFile {
  const written = parsed(file);
  const config = new KubeConfig();
  config.loadFromString(JSON.stringify(written), { onInvalidEntry: 'filter' });
  config.makePathsAbsolute(dirname(file));
  return { config, written, file };
}

function entryIn({ written }: KubeconfigFile, kind: 'cluster' | 'user', name: string): unknown {
  const entry = (written[`${kind}s`] as unknown[]).find((each) => valueAt(each, ['name']) === name);
  return valueAt(entry, [kind]);
}

function contextIn(parts: readonly KubeconfigFile[], wanted: string | undefined, source: Source): Context {
  const name = wanted ?? parts.map(({ config }) => config.currentContext).find(Boolean);
  const contexts = parts.flatMap(({ config }) => config.contexts);
  const context = contexts.find((each) => each.name === name);
  if (!context) {
    const names = contexts.map((each) => each.name);
    const choices = names.length > 0 ? `give --context one of ${listOf(names, 8)}` : 'it has no contexts';
    throw new InputError(`${name ? `there is no context ${name}` : 'no context is current'}; ${choices}`, source);
  }
  return context;
}

/** As in kubectl, the first file to give a name or a current context wins. */
function selected(files: readonly string[], access: ClusterAccess): Connection {
  const parts = files.map(loaded);
  const source = { file: files.join(delimiter), line: 0 };
  const context = contextIn(parts, access.context, source);
  const withCluster = parts.find(({ config }) => config.getCluster(context.cluster));
  const cluster = withCluster?.config.getCluster(context.cluster);
  if (!cluster || !/^https?:\/\//.test(cluster.server) || !URL.canParse(cluster.server)) {
    throw new InputError(`the cluster ${context.cluster} has no server such as https://HOST:PORT`, source);
  }
  const name = context.user ?? 'anonymous';
  const withUser = parts.find(({ config }) => config.getUser(name));
  const user = withUser ? withUser.config.getUser(name)! : { name };
  const written = withUser ? writtenUser(entryIn(withUser, 'user', name), name, withUser.file) : {};
  const config = new KubeConfig();
  // The library refuses plain HTTP, as `kubectl proxy` serves it, unless verification is off.
  const skipTLSVerify = cluster.skipTLSVerify || cluster.server.startsWith('http:');
  config.loadFromOptions({
    clusters: [{ ...cluster, skipTLSVerify, proxyUrl: cluster.proxyUrl || proxyFromEnvironment(cluster.server) }],

    users: [{ ...user, exec: undefined, impersonateUser: undefined }],
    contexts: [{ ...context, user: user.name }],
    currentContext: context.name,
  });
  const entry = { cluster, written: entryIn(withCluster!, 'cluster', cluster.name) };
  return {
    config,
    source: credentialSource(user, written, entry),
    impersonation: impersonationHeaders(access, written),
  };
}

function candidateFiles(): string[] {
  return (process.env['KUBECONFIG'] || join(homedir(), '.kube', 'config')).split(delimiter);
}

export function contextNames({ kubeconfig }: ClusterAccess): string[] {
  const files = kubeconfig === undefined ? candidateFiles().filter((file) => existsSync(file)) : [kubeconfig];
  const names = new Set(files.flatMap((file) => loaded(file).config.contexts.map(({ name }) => name)));
  if (names.size === 0) throw new InputError('the kubeconfig has no contexts; give --kubeconfig');
  return [...names];
}

/** The library's `loadFromDefault` is not used, because with no kubeconfig it guesses at a server address. */
export function loadKubeconfig(access: ClusterAccess): Connection {
  const { kubeconfig, context } = access;
  if (kubeconfig !== undefined) return selected([kubeconfig], access);
  const candidates = candidateFiles();
  const files = candidates.filter((file) => existsSync(file));
  if (files.length > 0) return selected(files, access);
  if (context === undefined && process.env['KUBERNETES_SERVICE_HOST'] && process.env['KUBERNETES_SERVICE_PORT']) {
    const config = new KubeConfig();
    config.loadFromCluster();
    config.users = config.users.map(({ name }) => ({ name }));
    return { config, source: tokenFileSource(SERVICE_ACCOUNT_TOKEN), impersonation: impersonationHeaders(access, {}) };
  }
  throw new InputError(
    `there is no kubeconfig at ${listOf(candidates)}, so no cluster to read; give --kubeconfig or, to work without a cluster, a path or --topology`,
  );
}
