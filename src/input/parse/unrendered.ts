// Recognises templates, Kustomize files and excerpts, so that the error can say how to turn them into manifests.
import { FieldError, isRecord } from '../../model/decode.ts';
import type { Source } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';
import { valueAt } from '../../model/patch.ts';
import { countLines, offsetOfLine } from './window.ts';
import type { Excerpt } from './window.ts';

const HELM = "Give the chart's own folder as a path, or render it first, as in: helm template CHART | stowage check -";
const KUSTOMIZE = 'Give its own folder as a path, or render it first: kubectl kustomize FOLDER | stowage check -';
const JINJA = 'this is an unrendered Jinja template. Render it first, with the playbook that uses it or with jinja2';
const ELLIPSIS_PROBLEM = '"..." stands for lines that were left out of an excerpt. Remove it, or fill them in';
const PLACEHOLDER = /\{\{|\$\{|^\$\(?[A-Z_]+\)?$/;

function templateProblem(text: string): string {
  if (text.includes('{%') || /\{\{\s*[a-z_][\w.]*\s*(\}\}|[|[])/.test(text.replace(/\{\{\s*(end|else)\b/g, ''))) {
    return JINJA;
  }
  return text.includes('{{')
    ? `this is an unrendered Helm or Go template. ${HELM}`
    : 'this is an unrendered template, with a variable that is not filled in. Render it first, with envsubst, clusterctl generate or oc process';
}

/** Explains a syntax error that lies near a template's placeholder or an ellipsis. */
export function unrenderedText({ text, file, line }: Excerpt, errorLine: number): InputError | undefined {
  const [from, to] = [offsetOfLine(text, errorLine - 2 - line), offsetOfLine(text, errorLine + 1 - line)];
  const at = (offset: number): Source => ({ file, line: line + countLines(text, offset) });
  const mark = /\{\{|\{%|\$\{/.exec(text.slice(from, to));
  if (mark) return new InputError(templateProblem(mark[0] === '${' ? '' : text), at(from + mark.index));
  // An unindented "..." ends the YAML document, so the parser's error has no useful line.
  const ellipsis = text.search(/^[ \t]*(?:- )?(?:\.\.\.|…)[ \t]*\r?\n(?=\s*\S)/m);
  return ellipsis < 0 ? undefined : new InputError(ELLIPSIS_PROBLEM, at(ellipsis));
}

/** Explains an invalid value that is a placeholder or an ellipsis. */
export function unrenderedValue(value: unknown): string | undefined {
  if (typeof value !== 'string') return undefined;
  if (value === '...' || value === '…') return ELLIPSIS_PROBLEM;
  return PLACEHOLDER.test(value) ? templateProblem(value) : undefined;
}

/** Fields that are kept, but on which no placement depends. */
const DETAILS = new Set<unknown>(['image', 'path', 'annotations', 'data']);

function placeholderIn(value: unknown): FieldError | undefined {
  const problem = unrenderedValue(value);
  if (problem) return new FieldError(problem);
  if (typeof value !== 'object') return undefined;
  for (const key in value) {
    const fault = DETAILS.has(key) ? undefined : (placeholderIn(key) ?? placeholderIn(valueAt(value, [key])));
    fault?.path.unshift(Array.isArray(value) ? Number(key) : key);
    if (fault) return fault;
  }
  return undefined;
}

/** Throws at the first placeholder in a field that placement reads. */
export function refusePlaceholders(object: unknown): void {
  const fault = /\{\{|\$|"\.\.\."/.test(JSON.stringify(object)) && placeholderIn(object);
  if (fault) throw fault;
}

/** A strategic merge patch has the shape of a workload, but nothing that says which pods it makes. */
function isMergePatch(object: Record<string, unknown>): boolean {
  const at = (...path: string[]): unknown => valueAt(object, path);
  if (object['$patch']) return true;
  if (object['apiVersion'] !== 'apps/v1' || !/^(Deployment|StatefulSet|DaemonSet)$/.test(String(object['kind']))) {
    return false;
  }
  if (!at('metadata', 'name') || !isRecord(object['spec']) || at('spec', 'selector')) return false;
  const containers = at('spec', 'template', 'spec', 'containers');
  return (
    !Array.isArray(containers) ||
    (!at('spec', 'template', 'metadata', 'labels') && !containers.some((each) => valueAt(each, ['image'])))
  );
}

/** A kustomization that only lists files beside it changes nothing, so those files can be read as they are. */
export function changesNothing(kustomization: Record<string, unknown>): boolean {
  const { apiVersion: _version, kind: _kind, metadata: _metadata, resources, ...changes } = kustomization;
  const isLocal = (resource: unknown): boolean => !/^\.\.|^\/|:|github\.com/.test(String(resource));
  return Object.keys(changes).length === 0 && [resources ?? []].flat().every(isLocal);
}

export function isKustomization({ apiVersion }: Record<string, unknown>, file: string): boolean {
  return String(apiVersion).startsWith('kustomize.config.k8s.io/') || /(^|[\\/])kustomization\.ya?ml$/.test(file);
}

/** Explains an object that is the input of another tool, and not yet a manifest. */
export function unrenderedObject(object: Record<string, unknown>, file: string): string | undefined {
  if (isKustomization(object, file)) {
    return changesNothing(object)
      ? undefined
      : `this is a kustomization, which changes the files that it lists. ${KUSTOMIZE}`;
  }
  if (typeof object['op'] === 'string' && typeof object['path'] === 'string') {
    return `this is a JSON patch for Kustomize, not an object. ${KUSTOMIZE}`;
  }
  if (object['kind'] === 'Template' && Array.isArray(object['objects'])) {
    return 'this is an unrendered OpenShift Template. Render it first: oc process --local -f FILE | stowage check -';
  }
  if (/(^|[\\/])Chart\.yaml$/.test(file) && !object['kind']) return `this is an unrendered Helm chart. ${HELM}`;
  return isMergePatch(object)
    ? `this ${String(object['kind'])} has no selector and no whole pod template, so it looks like a Kustomize patch. ${KUSTOMIZE}`
    : undefined;
}
