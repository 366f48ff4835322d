import type { Pod } from '../model/pod.ts';
import type { Context, FilterPlugin, Plugin } from './framework.ts';
import { Ranking } from './ranking.ts';

/** A plugin that is set up for one cluster and profile. */
export interface Enabled {
  plugin: Plugin;
  filterFor: FilterPlugin;
  /** The profile leaves it only its PreFilter, which can still refuse a pod outright. */
  refusesOnly: boolean;
}

/** The filters and scores of one profile. */
export interface Pipeline {
  all: Enabled[];
  /** The filters that `NodeSets` does not already apply. */
  changing: Enabled[];
  ranking: Ranking;
}

function enable(plugin: Plugin, context: Context): Enabled[] {
  const { noFilter, noPreFilter } = context.profile;
  const refusesOnly = noFilter.has(plugin.name);
  if (!plugin.filter || (refusesOnly && noPreFilter.has(plugin.name))) return [];
  const filterFor = plugin.filter(context);
  const refusalOf: FilterPlugin = (pod: Pod) => {
    const filter = filterFor(pod);
    return filter && 'refusal' in filter ? filter : undefined;
  };
  return [{ plugin, filterFor: refusesOnly ? refusalOf : filterFor, refusesOnly }];
}

export function pipelineOf(plugins: readonly Plugin[], context: Context): Pipeline {
  const { filterOrder, weights } = context.profile;
  const all = plugins
    .flatMap((plugin) => enable(plugin, context))
    .sort((a, b) => filterOrder.indexOf(a.plugin.name) - filterOrder.indexOf(b.plugin.name));
  const scores = plugins.flatMap(({ name, score }) => {
    const own = weights.get(name) === 0 ? undefined : score?.(context);
    return own ? { name, ...own, weight: weights.get(name) ?? own.weight } : [];
  });
  return {
    all,
    changing: all.filter(({ plugin }) => !plugin.precomputed),
    ranking: new Ranking(context.cluster, scores),
  };
}
