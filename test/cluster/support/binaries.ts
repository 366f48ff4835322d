import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const VERSION = '1.34.3';
const PACKAGES = [`kubernetes-server=${VERSION}`, `kubernetes-client=${VERSION}`, 'etcd', 'kubernetes-helm'];
const PREFIX = fileURLToPath(new URL(`../../../.cache/kubernetes-${VERSION}`, import.meta.url));

export type Program =
  'etcd' | 'etcdctl' | 'helm' | 'kube-apiserver' | 'kube-controller-manager' | 'kube-scheduler' | 'kubectl';

/** The path of a real program: in KUBEBUILDER_ASSETS if that has it, or else installed from conda-forge into .cache/. */
export function binary(name: Program): string {
  const assets = process.env['KUBEBUILDER_ASSETS'];
  if (assets && existsSync(join(assets, name))) return resolve(assets, name);
  const path = join(PREFIX, 'bin', name);
  if (existsSync(path)) return path;
  try {
    execFileSync('micromamba', ['create', '-y', '-q', '-p', PREFIX, '-c', 'conda-forge', ...PACKAGES], {
      stdio: ['ignore', 'ignore', 'inherit'],
    });
  } catch (cause) {
    throw new Error(`${name} is needed: point KUBEBUILDER_ASSETS at a folder that has it, or install micromamba`, {
      cause,
    });
  }
  return path;
}
