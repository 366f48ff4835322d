// Turns each KubeSchedulerConfiguration into profiles, by kube-scheduler's rules for merging plugins with the defaults.
import { unique } from '../model/collections.ts';
import type { Documents } from '../model/document.ts';
import { DEFAULT_PROFILE, DEFAULT_SCHEDULER } from '../model/profile.ts';
import type { PluginArgs, Profile } from '../model/profile.ts';
import { SCHEDULER_GROUP } from '../model/schema/scheduler.ts';
import type { PluginSet, SchedulerConfiguration, WrittenProfile } from '../model/schema/scheduler.ts';
import { listOf } from '../model/words.ts';
import type { Scoring } from './framework.ts';
import { PLUGINS } from './plugins/registry.ts';

/** Upstream's default plugins that have no entry in the registry. */
const OTHERS = [
  'PrioritySort',
  'SchedulingGates',
  'NodeName',
  'DefaultPreemption',
  'DefaultBinder',
  'DynamicResources',
  'NodeDeclaredFeatures',
  'EBSLimits',
  'GCEPDLimits',
  'AzureDiskLimits',
  'CinderLimits',
];
const DEFAULTS = [...PLUGINS.map(({ name }) => name), ...OTHERS];

/** Without these filters a pod is bound to a node whose kubelet refuses it, or from which it is evicted at once. */
const ENFORCED_LATER = ['NodeResourcesFit', 'NodePorts', 'NodeAffinity', 'TaintToleration', 'VolumeBinding'];
/** These fail every pod if their filter runs without their PreFilter. */
const NEED_PRE_FILTER = [
  'NodePorts',
  'NodeResourcesFit',
  'VolumeRestrictions',
  'VolumeBinding',
  'PodTopologySpread',
  'InterPodAffinity',
];

const namesOf = (list: readonly { name: string }[] = []): string[] => list.map(({ name }) => name);

function without(plugins: readonly string[], { disabled }: PluginSet): string[] {
  const names = namesOf(disabled);
  return names.includes('*') ? [] : plugins.filter((name) => !names.includes(name));
}

/** The plugins of one extension point. Those that it enables again come first, and those that it adds come last. */
function atPoint(everywhere: readonly string[], set: PluginSet = {}): string[] {
  const [kept, enabled] = [without(everywhere, set), namesOf(set.enabled)];
  return unique([...enabled.filter((name) => kept.includes(name)), ...kept, ...enabled]);
}

function unmodelledIn({ plugins = {} }: WrittenProfile, off: (point: string) => Set<string>): string[] {
  const foreign = unique(Object.values(plugins).flatMap((set) => namesOf(set?.enabled))).filter(
    (name) => !DEFAULTS.includes(name),
  );
  const unchecked = ENFORCED_LATER.filter((name) => off('filter').has(name));
  const halved = NEED_PRE_FILTER.filter((name) => off('preFilter').has(name) && !off('filter').has(name));
  const cases: [string[], string][] = [
    [foreign, `enables ${listOf(foreign)}, which is not modelled`],
    [unchecked, `turns off the filter of ${listOf(unchecked)}, and a pod is assumed to run wherever it is bound`],
    [halved, `turns off preFilter but not filter for ${listOf(halved)}, which is assumed to work all the same`],
  ];
  return cases.flatMap(([names, text]) => (names.length > 0 ? text : []));
}

function resolve(written: WrittenProfile, hasExtenders = false): Profile {
  const { plugins = {}, pluginConfig = [] } = written;
  const multiPoint = plugins['multiPoint'] ?? {};
  const everywhere = unique([...without(DEFAULTS, multiPoint), ...namesOf(multiPoint.enabled)]);
  const on = (point: string): string[] => atPoint(everywhere, plugins[point]);
  const off = (point: string): Set<string> => new Set(DEFAULTS.filter((name) => !on(point).includes(name)));
  // A plugin that is listed without a weight has weight 1, not its default.
  const listed = [...(multiPoint.enabled ?? []), ...(plugins['score']?.enabled ?? [])];
  const weights = new Map(listed.map(({ name, weight }) => [name, weight || 1]));
  for (const name of off('score')) weights.set(name, 0);
  return {
    noPreFilter: off('preFilter'),
    noFilter: off('filter'),
    filterOrder: on('filter'),
    weights,
    preempts: on('postFilter').includes('DefaultPreemption'),
    args: pluginConfig.reduce<PluginArgs>((all, { args }) => ({ ...all, ...args }), {}),
    unmodelled: [...unmodelledIn(written, off), ...(hasExtenders ? ['calls an extender, which is not modelled'] : [])],
  };
}

const BUILT_IN: Record<Scoring, Profile> = {
  LeastAllocated: DEFAULT_PROFILE,
  MostAllocated: resolve({
    plugins: { score: { disabled: [{ name: 'NodeResourcesBalancedAllocation' }] } },
    pluginConfig: [{ name: 'NodeResourcesFit', args: { scoringStrategy: { type: 'MostAllocated' } } }],
  }),
  None: resolve({ plugins: { score: { disabled: [{ name: '*' }] } } }),
};

/** By `schedulerName`: the platform's own schedulers, and over them the profiles of the input. */
export function profilesIn(documents: Documents, builtIn: Readonly<Record<string, Scoring>>): Map<string, Profile> {
  const profiles = new Map(Object.entries(builtIn).map(([name, scoring]) => [name, BUILT_IN[scoring]]));
  for (const { object } of documents.of<SchedulerConfiguration>('KubeSchedulerConfiguration', SCHEDULER_GROUP)) {
    for (const written of object.profiles?.length ? object.profiles : [{}])
      profiles.set(written.schedulerName || DEFAULT_SCHEDULER, resolve(written, Boolean(object.extenders?.length)));
  }
  return profiles;
}
