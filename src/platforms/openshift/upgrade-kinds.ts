// The objects that say whether an OpenShift cluster may be upgraded, and how.
import { anyText, type Decoder, fields, flag, intOrPercent, list, text } from '../../model/decode.ts';
import type { Condition, IntOrPercent, KubeObject, LabelSelector } from '../../model/objects.ts';
import { defineKind, type Kind } from '../../model/schema/kind.ts';
import { conditions, labelSelector, texts } from '../../model/schema/metadata.ts';
import { STATUS_GROUP } from '../node-groups/kinds.ts';

export const MACHINE_CONFIG = 'machineconfiguration.openshift.io';

export interface Conditions {
  conditions?: Condition[];
}

export type MachineConfigPool = KubeObject<
  { nodeSelector?: LabelSelector; maxUnavailable?: IntOrPercent; paused?: boolean },
  Conditions
>;

export type ClusterVersion = KubeObject<
  { overrides?: { name?: string; unmanaged?: boolean }[] },
  Conditions & {
    desired?: { version?: string };
    history?: { state?: string; version?: string; startedTime?: string; completionTime?: string }[];
  }
>;

/** The keys of the ConfigMap `admin-gates`, or those of `admin-acks` that are "true". */
export type AdminKeys = KubeObject & { keys?: string[] };

function some(shape: Record<string, Decoder>): Decoder {
  return fields(shape, { unknown: 'drop' });
}

/** An operator's message can quote anything, so only reasons are kept. */
const gates = conditions('Upgradeable', 'Available', 'Degraded', 'Progressing');

export const UPGRADE_KINDS: Kind[] = [
  defineKind(`MachineConfigPool.${MACHINE_CONFIG}`, 'Cluster', {
    spec: fields({ nodeSelector: labelSelector, maxUnavailable: intOrPercent, paused: flag }),
    status: some({ conditions: conditions('Degraded') }),
  }),
  defineKind(
    'ClusterOperator.config.openshift.io',
    'Cluster',
    { status: some({ conditions: gates }) },
    { unknown: 'drop' },
  ),
  defineKind(
    'ClusterVersion.config.openshift.io',
    'Cluster',
    {
      spec: some({ overrides: list(some({ name: text, unmanaged: flag })) }),
      status: some({
        desired: some({ version: anyText }),
        conditions: gates,
        history: list(some({ state: text, version: anyText, startedTime: anyText, completionTime: anyText })),
      }),
    },
    { unknown: 'drop' },
  ),
  defineKind(`AdminKeys.${STATUS_GROUP}`, 'Cluster', { keys: texts }),
];
