// Carries the fixes of rendered objects back to a chart's values or a kustomization, and proves them on a fresh render.
import { cpSync, existsSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import type { Finding } from '../check/findings.ts';
import type { Rewrite } from '../edit/fix-files.ts';
import { kustomizePatch } from '../edit/kustomize-patch.ts';
import { spliceEdits, SpliceError } from '../edit/splice.ts';
import { yamlStyleOf } from '../edit/splice-text.ts';
import { guessedEdits, hasWanted, mergedValues, wantedValues } from '../edit/values-keys.ts';
import type { Change, Fix } from '../fix/fix.ts';
import { textOf } from '../input/files/bytes.ts';
import { type Renderable, renderableAt, settingsIn } from '../input/files/rendered.ts';
import { load } from '../input/load.ts';
import type { Document } from '../model/document.ts';
import { formatPath, InputError } from '../model/errors.ts';
import { identityOf } from '../model/overlay.ts';
import { applyEdits, type Edit } from '../model/patch.ts';
import { listOf } from '../model/words.ts';
import { toYaml } from '../report/data/data.ts';
import type { InputFlags } from './flags.ts';
import { loadOptions } from './io.ts';

/** How the input is read with the source's text replaced. */
export interface Variant {
  path: string;
  flags: InputFlags;
}

/** The errors and warnings that a variant has and should not, given the fixes that it is meant to hold. */
export type Refuter = (variant: Variant, fixes: readonly Fix[]) => Promise<Finding[]>;

function spliced(text: string, edits: readonly Edit[]): string {
  if (/^\s*[^#\s]/m.test(text.replace(/^(---|\{\})\s*$/gm, ''))) return spliceEdits(text, edits, yamlStyleOf(text));
  return text.replace(/^\{\}\s*$/m, '').replace(/[^\n]$/, '$&\n') + toYaml(applyEdits({}, edits));
}

/** One chart or kustomization, with the file that a person would edit. */
export class SourceFixer {
  readonly file: string;
  readonly #from: Renderable;
  readonly #flags: InputFlags;
  readonly #before: string;
  #text: string;

  constructor(renderedFrom: string, flags: InputFlags) {
    this.#from = renderableAt(renderedFrom)!;
    this.#flags = flags;
    const { tool, file, folder } = this.#from;
    this.file = tool === 'helm' ? (flags.values?.at(-1) ?? join(folder, 'values.yaml')) : file;
    this.#text = this.#before = existsSync(this.file) ? textOf(this.file) : '';
  }

  get folder(): string {
    return this.#from.folder;
  }

  rewrites(): Rewrite[] {
    if (this.#text === this.#before) return [];
    return [
      { file: this.file, path: realpathSync(this.file), encoding: 'utf-8', before: this.#before, after: this.#text },
    ];
  }

  /** Makes the fix in the source's text, and says how. Undefined if that cannot be done, or is not proved. */
  async make(fix: Fix, made: readonly Fix[], refute: Refuter): Promise<string | undefined> {
    if (!existsSync(this.file)) return undefined;
    let text = this.#text;
    const all: Edit[] = [];
    for (const change of fix.changes) {
      const edits = this.#from.tool === 'helm' ? await this.#valuesEdits(change, text) : [this.#patch(change)];
      if (!edits) return undefined;
      text = spliced(text, edits);
      all.push(...edits);
    }
    const left = await this.#tried(text, (variant) => refute(variant, [...made, fix]));
    if (!left || left.length > 0) return undefined;
    this.#text = text;
    const words = (edit: Edit): string =>
      edit.op === 'set'
        ? `set ${formatPath(edit.path)}: ${JSON.stringify(edit.value)}`
        : edit.op === 'remove'
          ? `remove ${formatPath(edit.path)}`
          : 'add a patch';
    return `In ${this.file}, ${listOf(all.map(words), Infinity)}`;
  }

  #patch({ document: { object }, edits }: Change): Edit {
    const { namePrefix = '', nameSuffix = '' } = settingsIn(this.file) as { namePrefix?: string; nameSuffix?: string };
    const { name } = object.metadata;
    return {
      op: 'append',
      path: ['patches'],
      value: kustomizePatch(object, edits, name.slice(namePrefix.length, name.length - nameSuffix.length)),
    };
  }

  async #valuesEdits({ document, edits }: Change, text: string): Promise<Edit[] | undefined> {
    const wanted = wantedValues(document, edits);
    if (!wanted) return undefined;
    const files = this.#flags.values ?? [];
    const below = [join(this.folder, 'values.yaml'), ...files].filter((file) => file !== this.file).map(settingsIn);
    const [defaults, own] = [below.reduce(mergedValues, {}) as Record<string, unknown>, settingsIn(this.file)];
    const isSame = ({ object }: Document): boolean => identityOf(object) === identityOf(document.object);
    for (const guess of guessedEdits(document, wanted, {
      defaults,
      own,
      all: mergedValues(defaults, own) as typeof own,
    })) {
      const rendered = await this.#tried(
        () => spliced(text, guess),
        async ({ path, flags }) => (await load([path], loadOptions(flags))).documents.find(isSame),
      );
      if (rendered && hasWanted(rendered, wanted)) return guess;
    }
    return undefined;
  }

  /** Works on a copy, so the user's files never hold a guess. A kustomization's copy lies beside it, where its bases are found. */
  async #tried<T>(text: string | (() => string), work: (variant: Variant) => Promise<T>): Promise<T | undefined> {
    const { tool, folder } = this.#from;
    const copy = mkdtempSync(join(tool === 'helm' ? tmpdir() : dirname(resolve(folder)), '.stowage-'));
    const { values = [] } = this.#flags;
    const isValuesFile = tool === 'helm' && values.length > 0;
    const file = join(copy, basename(this.file));
    try {
      if (!isValuesFile) cpSync(folder, copy, { recursive: true, dereference: true });
      writeFileSync(file, typeof text === 'string' ? text : text());
      return await work(
        isValuesFile
          ? { path: folder, flags: { ...this.#flags, values: [...values.slice(0, -1), file] } }
          : { path: copy, flags: this.#flags },
      );
    } catch (error) {
      if (error instanceof InputError || error instanceof SpliceError) return undefined;
      throw error;
    } finally {
      rmSync(copy, { recursive: true, force: true });
    }
  }
}

export function postRenderPatch({ changes }: Fix): string {
  return toYaml({ patches: changes.map(({ document, edits }) => kustomizePatch(document.object, edits)) });
}
