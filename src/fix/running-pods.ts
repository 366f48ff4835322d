import { unique } from '../model/collections.ts';
import type { Document } from '../model/document.ts';
import { valueAt } from '../model/patch.ts';
import type { Edit, Patch } from '../model/patch.ts';
import type { FixDraft } from './draft.ts';
import { editsBetween } from './edits.ts';
import type { InputIndex } from './input-index.ts';

/**
 * A manifest whose running Pods are also in the input, with no earlier version of it to compare with. Once the manifest
 * is edited, a later check cannot tell that those Pods are about to be replaced, and still reports them.
 */
export interface ListedPods {
  document: Document;
  /** The edits that give the Pods the new template. Empty if the Pods were read from a cluster. */
  updated: Patch[];
  /** The edits that also take them off their nodes, to be placed again. */
  unbound: Patch[];
}

const UNBIND: Edit[] = [
  { op: 'remove', path: ['spec', 'nodeName'] },
  { op: 'remove', path: ['status'] },
];

/** Finds the workloads whose pod template these patches change, but whose rollout a later check would not detect. */
export function listedPodsOf(patches: readonly Patch[], inputIndex: InputIndex, draft: FixDraft): ListedPods[] {
  return unique(patches.map(({ document }) => document)).flatMap((document) => {
    if (document.previous || inputIndex.destinationOf(document) !== 'file') return [];
    const paths = patches
      .filter((each) => each.document === document)
      .flatMap(({ edits }) => edits.map(({ path }) => path));
    return inputIndex.workloadsOf(document).flatMap((workload): ListedPods[] => {
      const at = workload.spec?.paths.podSpec ?? [];
      const inside = paths.filter((path) => at.every((step, depth) => path[depth] === step));
      const fields = unique(inside.map((path) => path[at.length]!)).filter((field) => field !== 'replicas');
      const pods = inputIndex.podsOf(workload);
      if (fields.length === 0 || pods.length === 0) return [];
      if (pods.some((pod) => inputIndex.destinationOf(pod) !== 'file')) return [{ document, updated: [], unbound: [] }];
      // Admission works out a pod's priority from its class.
      const copied = fields.flatMap((field) =>
        field === 'nodeName' ? [] : field === 'priorityClassName' ? [field, 'priority'] : field,
      );
      const template = valueAt(draft.objectOf(document), at);
      const updated = pods.map((pod): Patch => {
        const edits = copied.flatMap((field) =>
          editsBetween(['spec', field], valueAt(draft.objectOf(pod), ['spec', field]), valueAt(template, [field])),
        );
        return { document: pod, edits };
      });
      const movable = workload.controller.perNode ? [] : updated;
      const unbound = movable.map(({ document: pod, edits }) => ({ document: pod, edits: [...edits, ...UNBIND] }));
      return [{ document, updated: updated.filter(({ edits }) => edits.length > 0), unbound }];
    });
  });
}
