import type { Document, Input } from '../model/document.ts';
import type { KubeObject } from '../model/objects.ts';
import { applyEdits } from '../model/patch.ts';
import type { Patch } from '../model/patch.ts';

/** The input with some patches applied. A patch always refers to the original document, even after earlier patches. */
export class FixDraft {
  readonly #input: Input;
  readonly #changed: ReadonlyMap<Document, Document>;

  constructor(input: Input, changed: ReadonlyMap<Document, Document> = new Map()) {
    this.#input = input;
    this.#changed = changed;
  }

  get input(): Input {
    return { ...this.#input, documents: this.#input.documents.map((each) => this.#changed.get(each) ?? each) };
  }

  objectOf<T = KubeObject>(document: Document): T {
    return (this.#changed.get(document) ?? document).object as T;
  }

  /** Applies the patches as if to a running cluster, where a changed pod template starts a rollout. */
  with(patches: readonly Patch[]): FixDraft {
    const changed = new Map(this.#changed);
    for (const { document, edits } of patches) {
      const object = applyEdits((changed.get(document) ?? document).object, edits);
      changed.set(document, { ...document, object, previous: document.previous ?? document.object });
    }
    return new FixDraft(this.#input, changed);
  }

  /** Treats these documents as read again from their files, so that their previous versions are unknown. */
  reread(documents: readonly Document[]): FixDraft {
    const changed = new Map(this.#changed);
    for (const document of documents) changed.set(document, { ...document, object: this.objectOf(document) });
    return new FixDraft(this.#input, changed);
  }
}
