// What kubectl takes from a kubeconfig's user and the client library does not: tokenFile, exec and impersonation.
import { resolve } from 'node:path';
import type { Cluster, User } from '@kubernetes/client-node/dist/config_types.js';
import { FieldError, fields, flag, list, mapOf, oneOf, text } from '../../model/decode.ts';
import type { Source } from '../../model/document.ts';
import { formatPath, InputError } from '../../model/errors.ts';
import { valueAt } from '../../model/patch.ts';
import { textOf } from '../files/bytes.ts';
import type { ClusterAccess } from '../options.ts';
import { pluginSource, tokenFileSource } from './credentials.ts';
import type { CredentialSource } from './credentials.ts';
import type { ExecPlugin } from './exec-plugin.ts';

export interface WrittenUser {
  tokenFile?: string;
  exec?: Partial<ExecPlugin> & { provideClusterInfo?: boolean };
  as?: string;
  'as-uid'?: string;
  'as-groups'?: string[];
  'as-user-extra'?: Record<string, string[]>;
}

/** A cluster as the library read it, and as the kubeconfig has it. */
export interface ClusterEntry {
  cluster: Cluster;
  written: unknown;
}

const decodeUser = fields<WrittenUser>({
  tokenFile: text,
  exec: fields({
    apiVersion: text,
    command: text,
    args: list(text),
    env: list(fields({ name: text, value: text })),
    installHint: text,
    interactiveMode: oneOf('Never', 'IfAvailable', 'Always', ''),
    provideClusterInfo: flag,
  }),
  as: text,
  'as-uid': text,
  'as-groups': list(text),
  'as-user-extra': mapOf(list(text), []),
});

function decoded(written: unknown, name: string, source: Source): WrittenUser {
  try {
    return decodeUser(written ?? {});
  } catch (error) {
    if (!(error instanceof FieldError)) throw error;
    // The decoder's own message quotes the value, which may be a credential.
    throw new InputError(`the user ${name} has an invalid ${formatPath(error.path) || 'entry'}`, source);
  }
}

/** Paths in the result are absolute. */
export function writtenUser(written: unknown, name: string, file: string): WrittenUser {
  const source = { file, line: 0 };
  const user = decoded(written, name, source);
  const { tokenFile, exec } = user;
  if (exec && !exec.command) throw new InputError(`the user ${name} has no exec.command`, source);
  const command = exec?.command && /[\\/]/.test(exec.command) ? resolve(file, '..', exec.command) : exec?.command;
  return { ...user, tokenFile: tokenFile && resolve(file, '..', tokenFile), exec: exec && { ...exec, command } };
}

function clusterInfo({ cluster, written }: ClusterEntry): Record<string, unknown> {
  const extensions = valueAt(written, ['extensions']);
  const own: unknown = Array.isArray(extensions)
    ? extensions.find((each) => valueAt(each, ['name']) === 'client.authentication.k8s.io/exec')
    : undefined;
  const passed = ['server', 'tls-server-name', 'insecure-skip-tls-verify', 'proxy-url', 'disable-compression'];
  return {
    ...Object.fromEntries(passed.map((field) => [field, valueAt(written, [field]) || undefined])),
    'certificate-authority-data': cluster.caFile
      ? Buffer.from(textOf(cluster.caFile)).toString('base64')
      : cluster.caData || undefined,
    config: valueAt(own, ['extension']) ?? null,
  };
}

export function credentialSource(user: User, written: WrittenUser, entry: ClusterEntry): CredentialSource | undefined {
  if (written.tokenFile) return tokenFileSource(written.tokenFile, user.token);
  // As in kubectl, credentials that are written out take the place of the plugin.
  if (!written.exec || user.token || user.username || user.certData || user.certFile) return undefined;
  const cluster = written.exec.provideClusterInfo ? clusterInfo(entry) : undefined;
  return pluginSource({ ...(written.exec as ExecPlugin), cluster }, entry.cluster.server);
}

/** Each flag overrides the kubeconfig's field of the same meaning. */
export function impersonationHeaders(access: ClusterAccess, written: WrittenUser): Record<string, string[]> {
  const name = access.as || written.as;
  const extra = Object.entries(written['as-user-extra'] ?? {});
  const all: [string, (string | undefined)[] | undefined][] = [
    ['User', [name]],
    ['Uid', [access.asUid || written['as-uid']]],
    ['Group', access.asGroup?.length ? access.asGroup : written['as-groups']],
    ...extra.map(([key, values]): [string, string[]] => [`Extra-${encodeURIComponent(key)}`, values]),
  ];
  const headers = all.flatMap(([field, values = []]): [string, string[]][] => {
    // Node sends a header as Latin-1, and the server reads it as UTF-8.
    const bytes = values.flatMap((value) => (value ? Buffer.from(value).toString('latin1') : []));
    return bytes.length > 0 ? [[`Impersonate-${field}`, bytes]] : [];
  });
  if (!name && headers.length > 0) throw new InputError('impersonating a group or a UID needs a user too; give --as');
  return Object.fromEntries(headers);
}
