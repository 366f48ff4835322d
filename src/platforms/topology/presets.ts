// The built-in Topologies that `--topology NAME` selects.
import type { Document } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';
import type { Pool, Topology, TopologySpec } from './topology.ts';
import { CLOUD_PRESETS } from './clouds.ts';

const ZONES = ['a', 'b', 'c'];
const masters = (count: number): Pool => ({ name: 'master', role: 'ControlPlane', count });
const WORKERS: Pool = { name: 'worker', role: 'Worker', count: 3, zones: ZONES };

const PRESETS = new Map<string, TopologySpec>([
  ['single', { pools: [masters(1)] }],
  ['two-node', { pools: [masters(2)], fencing: true }],
  ['arbiter', { pools: [masters(2), { name: 'arbiter', role: 'Arbiter', count: 1 }] }],
  ['compact', { pools: [masters(3)] }],
  ['ha', { provider: 'AWS', pools: [{ ...masters(3), zones: ZONES }, WORKERS] }],
  ['hosted', { provider: 'AWS', pools: [WORKERS] }],
  ...Object.entries(CLOUD_PRESETS).map(([name, { spec }]) => [name, spec] as const),
]);

export const PRESET_NAMES = [...PRESETS.keys()];

export function presetTopology(name: string): Document<Topology> {
  const spec = PRESETS.get(name);
  if (!spec) throw new InputError(`there is no shape ${name}; the shapes are ${PRESET_NAMES.join(', ')}`);
  return {
    object: { apiVersion: 'stowage.dev/v1', kind: 'Topology', metadata: { name }, spec },
    source: { file: `<topology ${name}>`, line: 1 },
    generated: true,
  };
}
