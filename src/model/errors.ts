import type { FieldPath, Source } from './document.ts';

export function formatPath(path: FieldPath): string {
  return path.map((step, at) => (typeof step === 'number' ? `[${step}]` : at > 0 ? `.${step}` : step)).join('');
}

/** Bad input or usage. The user can fix it, so it is shown without a stack trace and the exit code is 2. */
export class InputError extends Error {
  override readonly name = 'InputError';
  readonly problem: string;
  readonly source: Source | undefined;
  readonly path: FieldPath;

  constructor(problem: string, source?: Source, path: FieldPath = []) {
    const place = source && (source.line > 0 ? `${source.file}:${source.line}` : source.file);
    super([place, formatPath(path), problem].filter(Boolean).join(': '));
    this.problem = problem;
    this.source = source;
    this.path = path;
  }
}
