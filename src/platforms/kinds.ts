import type { Kind } from '../model/schema/kind.ts';
import { KUBERNETES_KINDS } from '../model/schema/kubernetes.ts';
import { MACHINE_KINDS } from './machines/kinds.ts';
import { OPENSHIFT_KINDS } from './openshift/kinds.ts';
import { UPGRADE_KINDS } from './openshift/upgrade-kinds.ts';
import { POLICY_KINDS } from './policy-kinds.ts';

/** Every kind that Stowage reads. */
export const KINDS: readonly Kind[] = [
  ...KUBERNETES_KINDS,
  ...OPENSHIFT_KINDS,
  ...UPGRADE_KINDS,
  ...POLICY_KINDS,
  ...MACHINE_KINDS,
];
