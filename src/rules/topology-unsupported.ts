import { groupBy } from '../model/collections.ts';
import { aboutOf } from '../model/document.ts';
import type { Labels } from '../model/objects.ts';
import { labelOf } from '../model/selector.ts';
import { count, listOf } from '../model/words.ts';
import {
  controlPlaneTopology,
  DUAL_REPLICA,
  EXTERNAL,
  HIGHLY_AVAILABLE,
  SINGLE_REPLICA,
  WITH_ARBITER,
} from '../platforms/topology/derive.ts';
import { PRESET_NAMES } from '../platforms/topology/presets.ts';
import { countNodes } from '../platforms/topology/roles.ts';
import type { Rule, RuleContext, Violation } from './shared/rule.ts';

const TOPOLOGIES = 'stowage.dev/topologies';

const PRESET_BY_TOPOLOGY = new Map([
  [SINGLE_REPLICA, 'single'],
  [DUAL_REPLICA, 'two-node'],
  [WITH_ARBITER, 'arbiter'],
  [HIGHLY_AVAILABLE, 'ha'],
  [EXTERNAL, 'hosted'],
]);
const KNOWN_NAMES = new Set([...PRESET_NAMES, ...PRESET_BY_TOPOLOGY.keys()].map((name) => name.toLowerCase()));

/** The names that this cluster goes by: a preset's first, then OpenShift's. */
function namesOf({ cluster, platform }: RuleContext): string[] {
  const counts = countNodes(cluster.nodes);
  const controlPlane = platform.topology.controlPlane ?? controlPlaneTopology(counts);
  // Without control-plane nodes in the input, the control plane may be hosted or merely left out.
  if (!platform.topology.controlPlane && counts.masters === 0)
    return cluster.nodes.length === 1 ? ['single', SINGLE_REPLICA] : ['hosted', EXTERNAL, 'ha', HIGHLY_AVAILABLE];
  const compact = controlPlane === HIGHLY_AVAILABLE && counts.workers === 0;
  return [compact ? 'compact' : (PRESET_BY_TOPOLOGY.get(controlPlane) ?? controlPlane), controlPlane];
}

function declared(about: Violation['about'], annotations: Labels | undefined, names: string[]): Violation[] {
  const listed = labelOf(annotations, TOPOLOGIES)?.match(/[\w-]+/g);
  if (!listed || listed.some((each) => names.some((name) => name.toLowerCase() === each.toLowerCase()))) return [];
  const unknown = listed.filter((each) => !KNOWN_NAMES.has(each.toLowerCase()));
  const remedy =
    unknown.length > 0
      ? `Correct ${listOf(unknown)} in ${TOPOLOGIES}: the topologies are ${PRESET_NAMES.join(', ')}.`
      : `Leave it out of this cluster or, once it works there, add ${names[0]} to ${TOPOLOGIES}.`;
  const message = `It declares support for ${listOf(listed, 6)} only, and this cluster is ${names[0]} (${names[1]}).`;
  return [{ about, certainty: 'always', message, remedy }];
}

function whyNoMachineSet({ cluster, platform }: RuleContext, [shape]: string[]): string | undefined {
  const { masters } = countNodes(cluster.nodes);
  if (!platform.topology.controlPlane && masters === 0) return undefined;
  if (shape === 'hosted') return 'a hosted cluster has no control-plane machines';
  // A running cluster has a fourth machine while the set replaces one.
  const miscounted = platform.design !== undefined && masters !== 3 && masters !== 5;
  if ((shape !== 'ha' && shape !== 'compact') || miscounted)
    return `it describes 3 or 5 identical machines, and this cluster has ${count(masters, 'master')}${shape === 'arbiter' ? ' and an arbiter' : ''}`;
  return platform.provider === 'BareMetal' ? 'its operator does not run on bare metal' : undefined;
}

export const topologyUnsupported: Rule = {
  name: 'topology-unsupported',
  severity: 'error',
  summary: 'A component does not work on this topology',
  needs: 'nodes',
  *check(context) {
    const { documents, workloads } = context;
    const names = namesOf(context);
    const versions = documents.of('ClusterServiceVersion', 'operators.coreos.com');
    // OLM copies each one into every namespace.
    for (const [version] of groupBy(versions, ({ object }) => object.metadata.name).values())
      yield* declared(aboutOf(version!), version!.object.metadata.annotations, names);
    for (const workload of workloads) {
      const own = workload.document?.object;
      if (own?.kind !== 'ClusterServiceVersion') yield* declared(workload, own?.metadata.annotations, names);
      yield* declared(workload, workload.spec?.template.metadata?.annotations, names);
    }
    const why = whyNoMachineSet(context, names);
    for (const set of why ? documents.of('ControlPlaneMachineSet', 'machine.openshift.io') : []) {
      yield {
        about: aboutOf(set),
        certainty: 'always',
        message: `It cannot manage this control plane: ${why}.`,
        remedy: 'Leave it out of this cluster, and replace control-plane machines by hand.',
      };
    }
  },
};
