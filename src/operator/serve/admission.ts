import { isRecord } from '../../model/decode.ts';
import { Documents } from '../../model/document.ts';
import type { Document } from '../../model/document.ts';
import type { PodObject } from '../../model/objects.ts';
import { applyEdits, valueAt } from '../../model/patch.ts';
import { podEditor } from '../../placement/admit.ts';

interface AdmissionRequest {
  uid: string;
  kind?: { group?: string; kind?: string };
  operation?: string;
  subResource?: string;
  namespace?: string;
  object?: PodObject;
}

export interface AdmissionAnswer {
  review: unknown;
  outcome: 'patched' | 'unchanged' | 'failed';
  error?: unknown;
}

/** Applies Placements to pods as they are created. It never refuses one. */
export class PodWebhook {
  readonly #exempt: string;
  readonly #dryRun: boolean;
  #edit: ReturnType<typeof podEditor> = () => [];

  /** The operator's own pods are left alone, so that no Placement can keep it from starting. */
  constructor(ownNamespace: string, dryRun: boolean) {
    [this.#exempt, this.#dryRun] = [ownNamespace, dryRun];
  }

  /** Takes the Placements and Nodes as they are now. */
  update(documents: readonly Document[]): void {
    this.#edit = podEditor(new Documents(documents));
  }

  /** Undefined if the body is no AdmissionReview. */
  answer(body: unknown): AdmissionAnswer | undefined {
    const request = valueAt(body, ['request']) as AdmissionRequest | undefined;
    if (!isRecord(request) || typeof request.uid !== 'string') return undefined;
    const allow = (more: object = {}): unknown => ({
      apiVersion: 'admission.k8s.io/v1',
      kind: 'AdmissionReview',
      response: { uid: request.uid, allowed: true, ...more },
    });
    try {
      const patch = this.#patch(request);
      if (patch.length === 0) return { review: allow(), outcome: 'unchanged' };
      if (this.#dryRun) {
        const warnings = [`stowage --dry-run: a Placement would set ${patch.map(({ path }) => path).join(', ')}`];
        return { review: allow({ warnings }), outcome: 'unchanged' };
      }
      const encoded = Buffer.from(JSON.stringify(patch)).toString('base64');
      return { review: allow({ patchType: 'JSONPatch', patch: encoded }), outcome: 'patched' };
    } catch (error) {
      return { review: allow(), outcome: 'failed', error };
    }
  }

  /** Each field that changes, such as `/spec/tolerations`, is given whole. */
  #patch({ kind, operation, subResource, namespace, object }: AdmissionRequest): { path: string }[] {
    const isNewPod = kind?.kind === 'Pod' && !kind.group && operation === 'CREATE' && !subResource;
    if (!isNewPod || !object || namespace === this.#exempt) return [];
    const pod = { ...object, metadata: { ...object.metadata, namespace } };
    const edits = this.#edit(pod);
    const edited = applyEdits(pod, edits);
    const changed = new Map(edits.map(({ path }) => [`/${path[0]}/${path[1]}`, path.slice(0, 2)]));
    return [...changed].map(([path, steps]) => ({ op: 'add', path, value: valueAt(edited, steps) }));
  }
}
