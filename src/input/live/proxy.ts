// HTTPS_PROXY and NO_PROXY, which kubectl follows when a cluster has no proxy-url.
import { BlockList, isIP } from 'node:net';

const NEVER_PROXIED = ['127.0.0.0/8', '::1'];

function inRange(address: string, range: string): boolean {
  const [base = '', bits] = range.split('/');
  const version = isIP(base);
  if (version === 0 || version !== isIP(address)) return false;
  const [family, width] = version === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  if (bits !== undefined && !(/^\d+$/.test(bits) && Number(bits) <= width)) return false;
  const ranges = new BlockList();
  ranges.addSubnet(base, Number(bits ?? width), family);
  return ranges.check(address, family);
}

/** `example.com` covers itself and the names under it, and `.example.com` only those under it. */
function covers(entry: string, host: string, port: string): boolean {
  const [, bracketed, plain, onlyPort = port] = /^(?:\[(.*)\]|([^:]*))(?::(\d+))?$/.exec(entry) ?? [];
  const name = (bracketed ?? plain ?? entry).replace(/^\*\./, '.');
  if (name === '' || onlyPort !== port) return false;
  if (name === '*') return true;
  if (isIP(host)) return inRange(host, name);
  return host === name || host.endsWith(name.startsWith('.') ? name : `.${name}`);
}

export function proxyFromEnvironment(server: string, env: NodeJS.ProcessEnv = process.env): string | undefined {
  const proxy = env['HTTPS_PROXY'] || env['https_proxy'];
  const { protocol, hostname, port } = new URL(server);
  const host = hostname.replace(/^\[|\]$/g, '');
  if (!proxy || protocol !== 'https:' || host === 'localhost') return undefined;
  const exempt = [...NEVER_PROXIED, ...(env['NO_PROXY'] || env['no_proxy'] || '').toLowerCase().split(',')];
  if (exempt.some((entry) => covers(entry.trim(), host, port || '443'))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}
