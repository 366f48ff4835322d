import type { Input } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';

export interface ClusterAccess {
  kubeconfig?: string;
  context?: string;
}

export function readCluster(_access: ClusterAccess = {}): Promise<Input> {
  return Promise.reject(new InputError('give a path, or a shape with --topology'));
}
