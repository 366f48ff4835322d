import { groupBy, unique } from '../../model/collections.ts';
import type { Document } from '../../model/document.ts';
import { isRunningPod } from '../../model/overlay.ts';
import { count, listOf } from '../../model/words.ts';
import { isPlatformNamespace } from '../../platforms/openshift/workloads.ts';
import { COLLECT_ALL } from '../../prepare/coverage.ts';
import type { Damage } from '../collection.ts';
import type { Dump } from './layouts.ts';

/** What one path held. */
export interface PathContents {
  documents: Document[];
  dump?: Dump;
  /** The kinds of its typed lists. */
  lists: ReadonlySet<string>;
  damage: readonly Damage[];
}

function isApplicationPod(document: Document): boolean {
  return isRunningPod(document) && !isPlatformNamespace(document.object.metadata.namespace ?? '');
}

function isPlatformPod(document: Document): boolean {
  return isRunningPod(document) && !isApplicationPod(document);
}

/** Says what the tools that made the dumps leave out. */
function omittedByTools(paths: readonly PathContents[]): string[] {
  const has = (dump: Dump): boolean => paths.some((path) => path.dump === dump);

  const hasPdbs = paths.some(
    ({ documents, lists }) =>
      lists.has('PodDisruptionBudgetList') || documents.some(({ object }) => object.kind === 'PodDisruptionBudget'),
  );
  const gaps: string[] = [];
  // Applications' pods in a plain listing, beside the platform's, show that all namespaces were listed.
  const hasApplications = paths.some(
    ({ dump: own, documents }) => !own && documents.some(isApplicationPod) && documents.some(isPlatformPod),
  );
  if (has('must-gather') && !hasApplications) {
    gaps.push(
      `Application namespaces are missing. A must-gather holds only the platform's, yet it is applications' PodDisruptionBudgets that most often block a drain. Collect them, and give that file after the must-gather: ${COLLECT_ALL}`,
    );
  }
  if (has('Insights archive')) {
    gaps.push(
      `Most pods are missing. An Insights archive holds only a few of the platform's, and no applications, so a PodDisruptionBudget is checked only if all its pods are in the archive. Collect the rest: ${COLLECT_ALL}`,
    );
  }
  const dump = paths.find((path) => path.dump)?.dump;
  if (dump && dump !== 'Insights archive' && !hasPdbs) {
    gaps.push(
      `No PodDisruptionBudgets were collected. This ${dump} has no list of them, so a drain that passes here may still be blocked. Collect them: kubectl get pdb -A -o json > pdbs.json`,
    );
  }
  if (has('cluster-info dump')) {
    gaps.push(
      `StatefulSets, Jobs and volumes are missing. A cluster-info dump leaves them out, and without --all-namespaces most namespaces too. Collect everything: ${COLLECT_ALL}`,
    );
  }
  return gaps;
}

function isWholeCluster({ dump, documents }: PathContents): boolean {
  return !dump && documents.some(isApplicationPod) && documents.some(({ object }) => object.kind === 'Node');
}

/** Says what the dumps lack. A path that holds the whole cluster makes up for what their tools leave out. */
export function dumpGaps(paths: readonly PathContents[]): string[] {
  const gaps = paths.some(isWholeCluster) ? [] : omittedByTools(paths);
  const damage = paths.flatMap((path) => path.damage);
  const lost = unique(
    damage.flatMap(({ fault, matters, manifest }) => (matters && !manifest && fault.source?.file) || []),
  );
  if (lost.length > 0) {
    gaps.push(`${count(lost.length, 'damaged file')} could not be read in full. Collect again: ${listOf(lost)}`);
  }
  const invalid = groupBy(
    damage.filter(({ manifest }) => manifest),
    ({ fault }) => fault.source?.file,
  );
  for (const [file, faults] of invalid) {
    gaps.push(`${file} is invalid, and was not read in full. Correct it: ${faults[0]!.fault.message}`);
  }
  return gaps;
}
