import { once } from 'node:events';
import { type Explaining, explaining } from '../commands/explain.ts';
import { API_VERSION } from '../prepare/prepare.ts';
import { toJson, toYaml } from '../report/data/data.ts';
import { explanationPieces } from '../report/text/explanation.ts';
import { inNamespace, type InputFlags, type OutputFlags } from './flags.ts';
import { engineOptions, readInput, styleOf, write } from './io.ts';

/** Pods of one set differ only in their names, so the rest is turned into text once. */
function* dataPieces({ sets, notModelled }: Explaining, isJson: boolean): Generator<string> {
  const indented = (value: unknown): string => toJson(value).trimEnd().replaceAll('\n', '\n    ');
  yield isJson
    ? `{\n  "apiVersion": "${API_VERSION}",\n  "kind": "Explanation",\n  "pods": [`
    : `apiVersion: ${API_VERSION}\nkind: Explanation\npods:`;
  let written = 0;
  for (const {
    pod: { namespace, name: _name, ...rest },
    names,
  } of sets) {
    const tail = isJson
      ? indented(rest).slice(1)
      : toYaml({ pods: [rest] })
          .replace(/^pods:\n {2}- /, '    ')
          .trimEnd();
    for (const name of names) {
      const head = isJson
        ? `${written > 0 ? ',' : ''}\n    ${indented({ namespace, name }).replace(/\n *\}$/, ',')}`
        : toYaml({ pods: [{ namespace, name }] }).slice('pods:'.length);
      written++;
      yield head + tail;
    }
  }
  const last = { notModelled: notModelled() };
  yield isJson
    ? `${written > 0 ? '\n  ' : ''}],${toJson(last).slice(1)}`
    : `${written > 0 ? '' : ' []'}\n${toYaml(last)}`;
}

export async function runExplain(paths: string[], flags: InputFlags & OutputFlags & { pod?: string }): Promise<void> {
  const result = explaining(await readInput(paths, flags), {
    ...engineOptions(flags),
    pod: inNamespace(flags.pod, flags),
  });
  const pieces =
    flags.output === 'text'
      ? explanationPieces(result.sets, result.notModelled, styleOf(flags))
      : dataPieces(result, flags.output === 'json');
  for (const piece of pieces) {
    if (process.stdout.destroyed) return;
    write(piece);
    // A slow reader must not make the output pile up in memory. One that has gone ends the output.
    if (
      process.stdout.writableNeedDrain &&
      !(await once(process.stdout, 'drain').then(
        () => true,
        () => false,
      ))
    )
      return;
  }
}
