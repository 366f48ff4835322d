// Reads a Helm chart or a kustomization by running the user's own tool on it.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import yaml from 'js-yaml';
import { isRecord } from '../../model/decode.ts';
import { type Document, Documents, isExported, type Source } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';
import type { KubeObject } from '../../model/objects.ts';
import { identityOf } from '../../model/overlay.ts';
import { detectRelease } from '../../platforms/kubernetes-release.ts';
import { clusterConfig } from '../../platforms/openshift/config.ts';
import type { LoadOptions } from '../options.ts';
import type { Reading } from '../parse/reading.ts';
import { changesNothing } from '../parse/unrendered.ts';
import { textOf } from './bytes.ts';

export interface Renderable {
  tool: 'helm' | 'kustomize';
  folder: string;
  /** Its Chart.yaml or kustomization.yaml. */
  file: string;
}

const KUSTOMIZATIONS = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

export function settingsIn(file: string): Record<string, unknown> {
  try {
    const value = yaml.load(textOf(file), { json: true });
    return isRecord(value) ? value : {};
  } catch {
    // The tool that reads it says what is wrong.
    return {};
  }
}

/** A kustomization that only lists its files is read as any folder is. */
export function renderableAt(path: string): Renderable | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  const folder = stats?.isDirectory() ? path : dirname(path);
  const names = ['Chart.yaml', ...KUSTOMIZATIONS].filter((name) => folder === path || name === basename(path));
  const file = stats && names.map((name) => join(folder, name)).find((each) => existsSync(each));
  if (!file) return undefined;
  if (basename(file) === 'Chart.yaml') return { tool: 'helm', folder, file };
  return folder === path && changesNothing(settingsIn(file)) ? undefined : { tool: 'kustomize', folder, file };
}

/** The output of the first of the commands that is installed. */
function outputOf(commands: readonly string[][], { file }: Renderable): string {
  const source = { file, line: 0 };
  for (const [program = '', ...args] of commands) {
    const { error, status, stdout, stderr } = spawnSync(program, args, { encoding: 'utf8', maxBuffer: 2 ** 28 });
    if (error && 'code' in error && error.code === 'ENOENT') continue;
    if (status === 0) return stdout;
    throw new InputError(
      `${program} could not render it: ${(error?.message ?? stderr).trim().replace(/\s*\n\s*/g, ' ')}`,
      source,
    );
  }
  throw new InputError(
    `it needs ${commands.map(([program]) => program).join(' or ')} on the PATH to be rendered`,
    source,
  );
}

function helmCommand({ folder }: Renderable, options: LoadOptions, earlier: readonly Document[]): string[] {
  const {
    values = [],
    set = [],
    releaseName = 'release-name',
    kubernetesVersion,
    openshiftVersion,
  } = options.chart ?? {};
  const documents = new Documents([...earlier]);
  const { release } = detectRelease(documents, kubernetesVersion, {
    stated: openshiftVersion,
    found: clusterConfig(documents).version,
  });
  return [
    ...['helm', 'template', `--namespace=${options.namespace ?? 'default'}`, `--kube-version=${release.version}`],
    ...values.map((file) => `--values=${file}`),
    ...set.map((each) => `--set=${each}`),
    ...['--', releaseName, resolve(folder)],
  ];
}

/** The line on which the object of this kind starts in a template or manifest. */
function placeIn(file: string, { kind }: KubeObject): Source {
  const lines = readFileSync(file, 'utf8').split('\n');
  const at = lines.findIndex((line) => /^kind:\s*["']?(\w+)/.exec(line)?.[1] === kind);
  return { file, line: at < 0 ? 1 : lines[at - 1]?.startsWith('apiVersion') ? at : at + 1 };
}

/** The local files that a kustomization and its bases list. */
function listedFiles(file: string, seen = new Set<string>()): string[] {
  if (seen.size === seen.add(resolve(file)).size) return [];
  const { resources, bases } = settingsIn(file);
  const paths = [resources, bases]
    .flat()
    .flatMap((each) => (typeof each === 'string' ? join(dirname(file), each) : []));
  return paths.flatMap((path) => {
    const inner = KUSTOMIZATIONS.map((name) => join(path, name)).find((each) => existsSync(each));
    return inner ? listedFiles(inner, seen) : statSync(path, { throwIfNoEntry: false })?.isFile() ? [path] : [];
  });
}

function manifestOf(files: readonly string[], object: KubeObject): string | undefined {
  const names = (text: string): string[] => [...text.matchAll(/\bname: *["']?([\w.-]+)/g)].map(([, name]) => name!);
  return files.find((file) => {
    const text = readFileSync(file, 'utf8');
    return text.includes(`kind: ${object.kind}`) && object.metadata.name.includes(names(text)[0] ?? '\n');
  });
}

/** Helm heads each object with the path of its template, which starts with the chart's name. */
function readOutput(reading: Reading, from: Renderable, text: string): void {
  const files = from.tool === 'kustomize' ? listedFiles(from.file) : [];
  for (const piece of from.tool === 'helm' ? text.split(/^(?=---\n# Source: )/m) : [text]) {
    const template = /^# Source: [^/\n]+\/(.+)$/m.exec(piece)?.[1];
    const written = template && existsSync(join(from.folder, template)) ? join(from.folder, template) : undefined;
    const before = reading.documents.length;
    const stream = reading.open(`${written ?? from.folder} (rendered)`, { named: false });
    stream.write(piece);
    stream.end();
    for (const document of reading.documents.slice(before)) {
      const file = written ?? manifestOf(files, document.object);
      Object.assign(document.source, file ? placeIn(file, document.object) : { file: from.file, line: 1 });
      document.renderedFrom = from.file;
    }
  }
}

/** `earlier` are the documents that it is applied over. They give the release of Kubernetes, and tell an upgrade from an installation. */
export function readRendered(
  reading: Reading,
  from: Renderable,
  options: LoadOptions,
  earlier: readonly Document[],
): void {
  if (from.tool === 'kustomize') {
    const folder = resolve(from.folder);
    return readOutput(
      reading,
      from,
      outputOf(
        [
          ['kustomize', 'build', folder],
          ['kubectl', 'kustomize', folder],
        ],
        from,
      ),
    );
  }
  readOutput(reading, from, outputOf([helmCommand(from, options, earlier)], from));
  const running = new Set(earlier.filter(({ object }) => isExported(object)).map(({ object }) => identityOf(object)));
  const event = reading.documents.some(({ object }) => running.has(identityOf(object))) ? 'upgrade' : 'install';
  reading.documents = reading.documents.filter(
    ({ object }) => object.metadata.annotations?.['helm.sh/hook']?.includes(event) ?? true,
  );
}
