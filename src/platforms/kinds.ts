import type { Kind } from '../model/schema/kind.ts';
import { KUBERNETES_KINDS } from '../model/schema/kubernetes.ts';
import { isOwnKind } from '../model/schema/own-kind.ts';
import type { OwnKind } from '../model/schema/own-kind.ts';
import { MACHINE_KINDS } from './machines/kinds.ts';
import { NODE_GROUP_KINDS } from './node-groups/kinds.ts';
import { OPENSHIFT_KINDS } from './openshift/kinds.ts';
import { UPGRADE_KINDS } from './openshift/upgrade-kinds.ts';
import { OPENSHIFT_WORKLOAD_KINDS } from './openshift/workload-kinds.ts';
import { OPERATOR_KINDS } from './operators/index.ts';
import { kindOfOperator } from './operators/operator-kind.ts';
import { WORKLOAD_KIND } from './operators/workload-kind.ts';
import { POLICY_KINDS } from './policy-kinds.ts';

/** Every kind that Stowage reads. */
export const KINDS: readonly Kind[] = [
  ...KUBERNETES_KINDS,
  ...OPENSHIFT_WORKLOAD_KINDS,
  ...OPERATOR_KINDS.map(kindOfOperator),
  WORKLOAD_KIND,
  ...OPENSHIFT_KINDS,
  ...UPGRADE_KINDS,
  ...POLICY_KINDS,
  ...MACHINE_KINDS,
  ...NODE_GROUP_KINDS,
];

/** The kinds of the stowage.dev group. Each has a file in schemas/ and a CRD. */
export const OWN_KINDS: readonly OwnKind[] = KINDS.filter(isOwnKind);
