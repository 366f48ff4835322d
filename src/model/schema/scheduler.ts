// The scheduler's configuration and the API server's version, which are files and not objects of any API.
import { FieldError, fields, flag, integer, isRecord, list, oneOf, text } from '../decode.ts';
import type { Decoder } from '../decode.ts';
import type { KubeObject } from '../objects.ts';
import { DEFAULT_SCHEDULER } from '../profile.ts';
import type { PluginArgs, ScoringStrategy } from '../profile.ts';
import { defineKind } from './kind.ts';
import type { Kind } from './kind.ts';
import { texts } from './metadata.ts';
import { nodeAffinityRules, topologySpreadConstraints } from './pod.ts';

export const SCHEDULER_GROUP = 'kubescheduler.config.k8s.io';
export const VERSION_GROUP = 'version.stowage.dev';

export interface PluginSet {
  enabled?: { name: string; weight?: number }[];
  disabled?: { name: string }[];
}

export interface WrittenProfile {
  schedulerName?: string;
  /** By extension point. */
  plugins?: Record<string, PluginSet | undefined>;
  pluginConfig?: { name: string; args?: PluginArgs }[];
}

export interface SchedulerConfiguration extends KubeObject {
  profiles?: WrittenProfile[];
  extenders?: object[];
}

const POINTS =
  'multiPoint preEnqueue queueSort preFilter filter postFilter preScore score reserve permit preBind bind postBind';

const plugins = list(fields({ name: text, weight: integer(0) }, { required: ['name'] }));
const pluginSet = fields({ enabled: plugins, disabled: plugins });
const resources = list(fields({ name: text, weight: integer(0, 100) }, { required: ['name'] }));

function checkShape({ type, requestedToCapacityRatio: { shape = [] } = {} }: ScoringStrategy): void {
  const path = ['requestedToCapacityRatio', 'shape'];
  if (type === 'RequestedToCapacityRatio' && shape.length === 0)
    throw new FieldError('needs at least one point', ...path);
  if (shape.some(({ utilization = 0 }, at) => at > 0 && utilization <= (shape[at - 1]!.utilization ?? 0)))
    throw new FieldError('the utilization must rise from each point to the next', ...path);
}

const scoringStrategy = fields<ScoringStrategy>(
  {
    type: oneOf('LeastAllocated', 'MostAllocated', 'RequestedToCapacityRatio'),
    resources,
    requestedToCapacityRatio: fields({ shape: list(fields({ utilization: integer(0, 100), score: integer(0, 10) })) }),
  },
  { check: checkShape },
);

function checkDefaulting({ defaultingType, defaultConstraints }: PluginArgs): void {
  if (defaultConstraints?.length && defaultingType !== 'List')
    throw new FieldError('needs defaultingType: List', 'defaultConstraints');
}

const ARGS = new Map<unknown, Decoder>(
  Object.entries({
    NodeResourcesFit: fields({ scoringStrategy, ignoredResources: texts, ignoredResourceGroups: texts }),
    NodeResourcesBalancedAllocation: fields({ resources }),
    NodeAffinity: fields({ addedAffinity: nodeAffinityRules }),
    InterPodAffinity: fields({ hardPodAffinityWeight: integer(0, 100), ignorePreferredTermsOfExistingPods: flag }),
    PodTopologySpread: fields<PluginArgs>(
      { defaultingType: oneOf('System', 'List'), defaultConstraints: topologySpreadConstraints },
      { check: checkDefaulting },
    ),
  }),
);

/** The arguments of other plugins are dropped, as they may hold credentials. */
const pluginConfig: Decoder = (value, manifest) => {
  const args = ARGS.get(isRecord(value) && value['name']) ?? ((): undefined => undefined);
  return fields({ name: text, args }, { required: ['name'] })(value, manifest);
};

const profile = fields({
  schedulerName: text,
  plugins: fields(Object.fromEntries(POINTS.split(' ').map((point) => [point, pluginSet]))),
  pluginConfig: list(pluginConfig),
});

function checkNames({ profiles = [] }: SchedulerConfiguration): void {
  const names = profiles.map(({ schedulerName }) => schedulerName || DEFAULT_SCHEDULER);
  const at = names.findIndex((name, own) => names.indexOf(name) < own);
  if (at >= 0) throw new FieldError(`there is already a profile for the scheduler ${names[at]}`, 'profiles', at);
}

export const CONFIGURATION_KINDS: Kind[] = [
  defineKind(
    `KubeSchedulerConfiguration.${SCHEDULER_GROUP}`,
    'Cluster',
    { profiles: list(profile), extenders: list(fields({})) },
    { check: checkNames },
  ),
  defineKind(`ServerVersion.${VERSION_GROUP}`, 'Cluster', { gitVersion: text }),
];
