import { anyText, fields, flag, oneOf, text } from '../../model/decode.ts';
import type { Decoder } from '../../model/decode.ts';
import { defineKind } from '../../model/schema/kind.ts';
import type { Kind } from '../../model/schema/kind.ts';
import { TOPOLOGY_KIND } from '../topology/topology.ts';
import { AGENT_CONFIG_KIND, INSTALL_CONFIG_KIND } from './installer/install-config.ts';
import { SITE_KINDS } from './installer/site.ts';
import { NODE_SETTING_KINDS } from './node-settings.ts';

function config(name: string, part: 'spec' | 'status', shape: Record<string, Decoder>): Kind {
  return defineKind(name, 'Cluster', { [part]: fields(shape, { unknown: 'drop' }) }, { unknown: 'drop' });
}

export const OPENSHIFT_KINDS: Kind[] = [
  TOPOLOGY_KIND,
  INSTALL_CONFIG_KIND,
  AGENT_CONFIG_KIND,
  ...SITE_KINDS,
  ...NODE_SETTING_KINDS,
  config('Infrastructure.config.openshift.io', 'status', {
    controlPlaneTopology: text,
    infrastructureTopology: text,
    cpuPartitioning: anyText,
    platform: anyText,
    platformStatus: fields({ type: anyText }, { unknown: 'drop' }),
  }),
  config('Scheduler.config.openshift.io', 'spec', {
    mastersSchedulable: flag,
    defaultNodeSelector: text,
    profile: text,
  }),
  config('Ingress.config.openshift.io', 'status', { defaultPlacement: text }),
  config('Node.config.openshift.io', 'spec', { workerLatencyProfile: text }),
  config('Etcd.operator.openshift.io', 'spec', { controlPlaneHardwareSpeed: oneOf('', 'Standard', 'Slower') }),
];
