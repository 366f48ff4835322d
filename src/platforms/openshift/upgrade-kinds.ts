import { fields, flag, intOrPercent } from '../../model/decode.ts';
import type { IntOrPercent, KubeObject, LabelSelector } from '../../model/objects.ts';
import { defineKind } from '../../model/schema/kind.ts';
import type { Kind } from '../../model/schema/kind.ts';
import { labelSelector } from '../../model/schema/metadata.ts';

export const MACHINE_CONFIG = 'machineconfiguration.openshift.io';

export type MachineConfigPool = KubeObject<{
  nodeSelector?: LabelSelector;
  maxUnavailable?: IntOrPercent;
  paused?: boolean;
}>;

export const UPGRADE_KINDS: Kind[] = [
  defineKind(`MachineConfigPool.${MACHINE_CONFIG}`, 'Cluster', {
    spec: fields({ nodeSelector: labelSelector, maxUnavailable: intOrPercent, paused: flag }),
  }),
];
