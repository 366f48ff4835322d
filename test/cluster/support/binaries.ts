import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The patch of each release that conda-forge has. */
export const RELEASES: Record<string, string> = {
  '1.29': '1.29.4',
  '1.30': '1.30.3',
  '1.31': '1.31.4',
  '1.32': '1.32.3',
  '1.33': '1.33.4',
  '1.34': '1.34.3',
};
let version = RELEASES['1.34']!;

/** Chooses the release that is installed from now on, where KUBEBUILDER_ASSETS is not set. */
export function useRelease(release: string): void {
  version = RELEASES[release]!;
}

const HELM_3 = '3.19.0';

export type Program =
  'etcd' | 'etcdctl' | 'helm' | 'helm3' | 'kube-apiserver' | 'kube-controller-manager' | 'kube-scheduler' | 'kubectl';

/**
 * The path of a real program: in KUBEBUILDER_ASSETS if that has it, or else installed from conda-forge into .cache/.
 * `helm` is Helm 4.
 */
export function binary(name: Program): string {
  const assets = process.env['KUBEBUILDER_ASSETS'];
  if (assets && existsSync(join(assets, name))) return resolve(assets, name);
  const [folder, file, packages] =
    name === 'helm3'
      ? [`helm-${HELM_3}`, 'helm', [`kubernetes-helm=${HELM_3}`]]
      : [
          `kubernetes-${version}`,
          name,
          [`kubernetes-server=${version}`, `kubernetes-client=${version}`, 'etcd', 'kubernetes-helm=4'],
        ];
  const prefix = fileURLToPath(new URL(`../../../.cache/${folder}`, import.meta.url));
  const path = join(prefix, 'bin', file);
  if (existsSync(path)) return path;
  try {
    execFileSync('micromamba', ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', ...packages], {
      stdio: ['ignore', 'ignore', 'inherit'],
    });
  } catch (cause) {
    throw new Error(`${name} is needed: point KUBEBUILDER_ASSETS at a folder that has it, or install micromamba`, {
      cause,
    });
  }
  return path;
}
