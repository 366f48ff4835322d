// Runs a kubeconfig's exec plugin. No message quotes its arguments, environment or output, which may hold credentials.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import { anyText, isRecord } from '../../model/decode.ts';
import { InputError } from '../../model/errors.ts';
import { valueAt } from '../../model/patch.ts';
import { parseFully } from '../parse/yaml.ts';

export interface ExecPlugin {
  apiVersion?: string;
  command: string;
  args?: string[];
  env?: { name: string; value?: string }[];
  installHint?: string;
  interactiveMode?: 'Never' | 'IfAvailable' | 'Always';
  /** What the plugin is told of the cluster, if it has `provideClusterInfo`. */
  cluster?: Record<string, unknown>;
}

export interface Credential {
  token?: string;
  cert?: string;
  key?: string;
  /** In milliseconds since the epoch. */
  expires: number;
}

function failure({ command }: ExecPlugin, problem: string): InputError {
  return new InputError(`getting credentials failed: the exec plugin ${command} ${problem}`);
}

function notStarted(plugin: ExecPlugin, { code }: NodeJS.ErrnoException): InputError {
  if (code === 'EACCES') return failure(plugin, 'is not executable');
  if (code !== 'ENOENT') return failure(plugin, `could not be run (${code})`);
  const hint = plugin.installHint?.trim().replace(/\s+/g, ' ');
  return failure(
    plugin,
    `was not found. ${hint || "Install it, or correct the user's exec.command in the kubeconfig."}`,
  );
}

async function outputOf(plugin: ExecPlugin, signal: AbortSignal): Promise<string> {
  const { apiVersion, command, args = [], cluster, interactiveMode } = plugin;
  const interactive = interactiveMode !== 'Never' && isatty(0);
  if (interactiveMode === 'Always' && !interactive) {
    throw failure(plugin, 'has interactiveMode Always, but standard input is not a terminal');
  }
  const env = {
    ...process.env,
    ...Object.fromEntries((plugin.env ?? []).map(({ name, value }) => [name, value ?? ''])),
    KUBERNETES_EXEC_INFO: JSON.stringify({ kind: 'ExecCredential', apiVersion, spec: { cluster, interactive } }),
  };
  let [output, code, killedBy]: [string, unknown, unknown] = ['', 0, null];
  try {
    // A pipe on standard input holds the user's manifests, so only a terminal is passed on.
    const child = spawn(command, args, { env, signal, stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'] });
    child.on('error', () => child.stdout.destroy());
    [[code, killedBy], output] = await Promise.all([once(child, 'close') as Promise<unknown[]>, text(child.stdout)]);
  } catch (error) {
    throw notStarted(plugin, error as NodeJS.ErrnoException);
  }
  if (code === 0) return output;
  throw failure(plugin, killedBy ? `was ended by ${killedBy as string}` : `failed with exit code ${code as number}`);
}

function credentialIn(answer: unknown, plugin: ExecPlugin): Credential {
  const version = valueAt(answer, ['apiVersion']);
  if (version && plugin.apiVersion && version !== plugin.apiVersion) {
    throw failure(plugin, `answered in another version than its exec.apiVersion, ${plugin.apiVersion}`);
  }
  const [token, cert, key, expiry] = ['token', 'clientCertificateData', 'clientKeyData', 'expirationTimestamp'].map(
    (field) => anyText(valueAt(answer, ['status', field])) || undefined,
  );
  if (!cert !== !key) throw failure(plugin, 'gave only one of clientCertificateData and clientKeyData');
  if (!token && !cert) throw failure(plugin, 'gave neither a token nor a client certificate in its status');
  const expires = expiry ? Date.parse(expiry) : Infinity;
  if (Number.isNaN(expires)) throw failure(plugin, 'gave an expirationTimestamp that is not a time');
  return { token, cert, key, expires };
}

export async function runPlugin(plugin: ExecPlugin, signal: AbortSignal): Promise<Credential> {
  const output = await outputOf(plugin, signal);
  let answer: unknown;
  try {
    // kubectl takes YAML as well as JSON.
    answer = parseFully({ file: plugin.command, line: 1, text: output });
  } catch {
    // Reported below, because the parser's message would quote the output.
  }
  if (!isRecord(answer)) throw failure(plugin, 'did not print an ExecCredential');
  return credentialIn(answer, plugin);
}
