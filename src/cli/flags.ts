import { InvalidArgumentError, Option } from 'commander';
import type { Command } from 'commander';
import type { ClusterAccess } from '../input/options.ts';
import { statedKubernetesVersion } from '../platforms/kubernetes-release.ts';
import { statedRelease } from '../platforms/openshift/release.ts';
import { PRESET_NAMES } from '../platforms/topology/presets.ts';
import { LIMITS } from '../verify/limits.ts';

const PRESETS: readonly string[] = PRESET_NAMES;

/** The flags that `inputCommand` adds. */
export interface InputFlags extends ClusterAccess {
  namespace?: string;
  topology?: string[];
  platform?: 'openshift' | 'kubernetes';
  openshiftVersion?: string;
  kubernetesVersion?: string;
  values?: string[];
  set?: string[];
  releaseName?: string;
  live?: boolean;
  skipInvalid?: boolean;
  seed: number;
}

/** The flags that `withOutput` adds. */
export interface OutputFlags {
  output: string;
  verbose?: boolean;
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

function presets(text: string, earlier: string[] = []): string[] {
  const names = text.split(',');
  if (!names.every((name) => PRESETS.includes(name)))
    throw new InvalidArgumentError(`The shapes are ${PRESETS.join(', ')}.`);
  return [...new Set([...earlier, ...names])];
}

function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

const UNIT_SECONDS: Record<string, number> = { ns: 1e-9, us: 1e-6, µs: 1e-6, ms: 1e-3, s: 1, m: 60, h: 3600 };

/** As in kubectl, a whole number alone counts seconds. */
function timeoutSeconds(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  const parts = [...text.matchAll(/(\d+\.?\d*|\.\d+)(ns|us|µs|ms|s|m|h)/g)];
  if (parts.length === 0 || parts.map(([whole]) => whole).join('') !== text) {
    throw new InvalidArgumentError('It must be a duration such as 30s, 2m or 1m30s, or 0 for no limit.');
  }
  return parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * UNIT_SECONDS[unit!]!, 0);
}

/** The flags that make kubectl reach the same cluster as the same user. */
export function kubectlFlagsOf({ kubeconfig, context, as, asGroup, asUid }: ClusterAccess): string[] {
  return Object.entries({ kubeconfig, context, as, 'as-group': asGroup, 'as-uid': asUid }).flatMap(([name, values]) =>
    [values].flat().flatMap((value) => (value ? `--${name}=${value}` : [])),
  );
}

export function withKubeconfig(command: Command): Command {
  return command
    .option('--kubeconfig <file>', 'the kubeconfig, as in kubectl')
    .option('--context <name>', 'the kubeconfig context, as in kubectl')
    .option('--as <user>', 'the user or service account to impersonate, as in kubectl')
    .option('--as-group <group>', 'a group to impersonate; it can be repeated', repeated)
    .option('--as-uid <uid>', 'the UID to impersonate')
    .option(
      '--request-timeout <duration>',
      'how long one request may take, such as 30s; 0 is no limit',
      timeoutSeconds,
    );
}

/** A command that reads paths, a preset or a live cluster. */
export function inputCommand(
  program: Command,
  name: string,
  description: string,
  examples: readonly string[],
): Command {
  const command = program
    .command(name)
    .description(description)
    .argument('[path...]', 'files, folders, archives, charts, kustomizations or -; with none, the current cluster')
    .option('-n, --namespace <name>', 'the namespace of objects that name none')
    .addOption(
      new Option('--topology <shape>', 'use the nodes of this preset if the input has none')
        .choices(PRESETS)
        .argParser(presets),
    )
    .addOption(
      new Option('--platform <name>', "whether the topology includes OpenShift's own components").choices([
        'openshift',
        'kubernetes',
      ]),
    )
    .option('--openshift-version <version>', 'the OpenShift release, if the input does not give it', statedRelease)
    .option(
      '--kubernetes-version <version>',
      "the Kubernetes release to judge by; the default is the cluster's own, or else 1.34",
      statedKubernetesVersion,
    )
    .option('-f, --values <file>', 'a values file for a Helm chart among the paths; it can be repeated', repeated)
    .option('--set <key=value>', 'a value for that chart, as in helm; it can be repeated', repeated)
    .option('--release-name <name>', "the chart's release name (default: release-name)")
    .option('--skip-invalid', 'report an invalid file in a folder as a gap, and read the other files')
    .option('--live', 'read the current cluster, and apply the paths over it')
    .option('--seed <number>', "the seed for the scheduler's choice among equally good nodes", wholeNumber, 0);
  return withExamples(withKubeconfig(command), examples);
}

export function withExamples(command: Command, examples: readonly string[]): Command {
  return command.addHelpText('after', `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}`);
}

export function withOutput(command: Command, ...more: string[]): Command {
  return command
    .addOption(
      new Option('-o, --output <format>', 'the format of the result')
        .choices(['text', 'json', 'yaml', ...more])
        .default('text'),
    )
    .option('-v, --verbose', 'list in full what the text otherwise only counts');
}

export interface FleetFlags {
  fleet?: string;
  allContexts?: boolean;
}

export function withFleet(command: Command): Command {
  return command
    .option('--fleet <folder>', 'take each entry of the folder as one cluster, and apply the paths over each')
    .addOption(new Option('--all-contexts', 'the same for every context of the kubeconfig').conflicts('fleet'));
}

export interface SearchFlags {
  strict?: boolean;
  effort?: number;
}

export function withSearch(command: Command): Command {
  return command
    .option(
      '--strict',
      'let the scheduler choose any feasible node, to see what the required constraints alone guarantee',
    )
    .option(
      '--effort <factor>',
      `search up to so many times longer, from 1 to ${LIMITS.effort}, to leave less undecided`,
      wholeNumber,
    );
}

export function withRequireComplete(command: Command): Command {
  return command.option('--require-complete', 'exit 1 if the input is partial or the result is undecided');
}

/** A name without a namespace gets the one given with `-n`. */
export function inNamespace(name: string | undefined, { namespace }: InputFlags): string | undefined {
  return name && namespace && !name.includes('/') ? `${namespace}/${name}` : name;
}
