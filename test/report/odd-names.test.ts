import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import yaml from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { shownLine } from '../../src/edit/splice-text.ts';
import { folder, stowage } from '../support/cli.ts';
import { pdb, deployment, node, running } from '../support/objects.ts';

const ACTS_ON_TERMINAL = /(?![\n\t])[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/u;
const MARKUP = '<b onclick="x">&amp;</b> {0} [link](target) *x';
const SHELL = `it's "$(touch made)" \`touch made\`; touch made #`;
const ESCAPES = '\u001b[31m\u001b]0;title\u0007\u009b2J\u202e';
const NAMES = [`--flag: ${MARKUP} ${SHELL}`, `${ESCAPES}${SHELL}\ntouch made\n--- a/x\n+++ b/x\n@@ -1 +1 @@`];

describe.each(NAMES)('odd name %#', (name) => {
  const taints = [{ key: 'pool', value: name, effect: 'NoSchedule' }];
  const nodes = [name, 'w2'].map((each) => node(each, { taints }));
  const objects = [
    ...nodes,
    deployment(name, 1, { tolerations: [{ operator: 'Exists' }] }),
    pdb(name, { minAvailable: 1 }),
  ];
  const textOf = (all: any[]) =>
    all
      .map((each) => yaml.dump(each, { skipInvalid: true, noRefs: true }))
      .join('---\n')
      .replaceAll('\u202e', '\\u202e');
  const input = textOf(objects);

  test.each([
    ['check', '-v'],
    ['plan', '-v'],
    ['explain', '-v'],
    ['simulate', `--drain=${name}`],
    ['fix', '-v'],
  ])('stays text in %s', (command, flag) => {
    const cwd = folder({ 'app.yaml': input });
    for (const format of ['text', 'json', 'yaml']) {
      const { status, stdout, stderr } = stowage([command, 'app.yaml', flag, '-o', format], { cwd });
      expect(status, stderr).toBeLessThan(2);
      expect(stdout + stderr).not.toMatch(ACTS_ON_TERMINAL);
      expect(stdout).not.toMatch(/^touch made/m);
      if (format !== 'text') expect(JSON.stringify(yaml.load(stdout))).toContain(JSON.stringify(name));
    }
  });

  test('stays text in SARIF', () => {
    const { stdout, json } = stowage(['check', '-', '-o', 'sarif'], { input });
    const [{ locations, message }] = json().runs[0].results;
    expect(stdout).not.toMatch(ACTS_ON_TERMINAL);
    expect(locations[0].logicalLocations[0].name).toBe(name);
    expect(message.text).not.toMatch(/(?<!\\)\[|(?<!\{)\{0/);
  });

  test("stays text in a diff, as a value and as a file's name", () => {
    const file = `${name.replaceAll('/', '')}.yaml`;
    const cwd = folder({ [file]: input });
    const { stdout } = stowage(['fix', '.'], { cwd });
    expect(stdout).not.toMatch(ACTS_ON_TERMINAL);
    execFileSync('git', ['apply'], { cwd, input: stdout, stdio: 'pipe' });
    const mended: any[] = yaml.loadAll(readFileSync(join(cwd, file), 'utf8'));
    expect(mended[2].spec.template.spec.tolerations).toEqual([{ ...taints[0], operator: 'Equal' }]);
    expect(readdirSync(cwd)).toEqual([file]);
  });

  test('stays one word in a kubectl command', () => {
    const dump = [...nodes, ...running(objects[2], ['w2']), objects[3]].map((each) => ({
      ...each,
      metadata: { ...each.metadata, uid: 'u' },
    }));
    const cwd = folder();
    const { stdout } = stowage(['fix', '-'], { input: textOf(dump) });
    const printed = execFileSync('sh', {
      cwd,
      encoding: 'utf8',
      input: `kubectl() { printf '%s\\n' "$@"; echo; }\n${stdout}`,
    });
    const calls = printed
      .trim()
      .split('\n\n')
      .map((call) => call.split('\n'));
    const shown = shownLine(name);
    for (const call of calls)
      expect(call.slice(1, -5)).toEqual(name.startsWith('-') ? [`deployment/${shown}`] : ['deployment', shown]);
    expect(JSON.stringify(calls.map((call) => JSON.parse(call.at(-1)!)))).toContain(JSON.stringify(name));
    expect(readdirSync(cwd)).toEqual([]);
  });
});
