import { unique } from '../model/collections.ts';
import type { Document } from '../model/document.ts';
import { valueAt } from '../model/patch.ts';
import type { Edit, Patch } from '../model/patch.ts';
import type { FixDraft } from './draft.ts';
import { editsBetween } from './edits.ts';
import type { Scene } from './input-index.ts';

/**
 * A manifest whose running Pods the input lists, with nothing beneath it to say what it was. Once it is written, a
 * check cannot tell that those Pods are about to be replaced, and goes on judging them.
 */
export interface Listed {
  document: Document;
  /** The edits that give the Pods the new template; none where they come from a cluster. */
  updated: Patch[];
  /** The edits that also take them off their nodes, to be placed again. */
  unbound: Patch[];
}

const UNBIND: Edit[] = [
  { op: 'remove', path: ['spec', 'nodeName'] },
  { op: 'remove', path: ['status'] },
];

/** The workloads whose pod template these patches change, and that a check would not see rolling. */
export function listedIn(patches: readonly Patch[], scene: Scene, draft: FixDraft): Listed[] {
  return unique(patches.map(({ document }) => document)).flatMap((document) => {
    if (document.previous || scene.destinationOf(document) !== 'file') return [];
    const paths = patches
      .filter((each) => each.document === document)
      .flatMap(({ edits }) => edits.map(({ path }) => path));
    return scene.workloadsOf(document).flatMap((workload): Listed[] => {
      const at = workload.spec?.paths.podSpec ?? [];
      const inside = paths.filter((path) => at.every((step, depth) => path[depth] === step));
      const fields = unique(inside.map((path) => path[at.length]!)).filter((field) => field !== 'replicas');
      const pods = scene.podsOf(workload);
      if (fields.length === 0 || pods.length === 0) return [];
      if (pods.some((pod) => scene.destinationOf(pod) !== 'file')) return [{ document, updated: [], unbound: [] }];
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
