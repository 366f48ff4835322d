// Which PodDisruptionBudgets select which pods. The pods of one workload can differ, as a primary and its replicas do.
import { unique } from '../model/collections.ts';
import { refKey } from '../model/document.ts';
import type { Document } from '../model/document.ts';
import type { KubeObject, Labels, PdbSpec } from '../model/objects.ts';
import { podLabelsOf } from '../model/pod.ts';
import type { Workload } from '../model/pod.ts';
import type { FixDraft } from './draft.ts';
import type { InputIndex } from './input-index.ts';

export interface DraftPdb {
  document: Document;
  name: string;
  spec: PdbSpec;
}

/** The PDBs of a namespace, as the draft has edited them. */
export function pdbsIn(namespace: string, inputIndex: InputIndex, draft: FixDraft): DraftPdb[] {
  return inputIndex.editable
    .of('PodDisruptionBudget', 'policy')
    .filter(({ object }) => object.metadata.namespace === namespace)
    .map((document) => {
      const { metadata, spec = {} } = draft.objectOf<KubeObject<PdbSpec>>(document);
      return { document, name: metadata.name, spec };
    });
}

/** The labels of the workload's next pod, with the draft's edits made, and then those of the pods that it has. */
export function labelSetsOf(workload: Workload, inputIndex: InputIndex, draft: FixDraft): Labels[] {
  const document = inputIndex.written(workload.document);
  const specs =
    document && draft.objectOf(document) !== document.object ? inputIndex.specsIn(draft.objectOf(document)) : [];
  const edited = specs.find(({ ref }) => refKey(ref) === refKey(workload.ref))?.template.metadata?.labels;
  return [edited ?? podLabelsOf(workload), ...unique([...workload.pods].map(({ template }) => template.labels))];
}
