import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { publicInterface } from './support/interface.ts';

const linesOf = (folder: string) => readFileSync(`test/fixtures/${folder}/interface.txt`, 'utf8').trim().split('\n');
const current = publicInterface();

// Removing an export, a flag, a rule or a field of a JSON Schema breaks somebody's program.
test.each(readdirSync('test/fixtures/released'))('nothing that %s released has gone', (commit) => {
  expect(linesOf(`released/${commit}`).filter((line) => !current.includes(line))).toEqual([]);
});

test('the interface is recorded', async () => {
  // `npm test -- test/interface --update` writes the file again.
  await expect(`${current.join('\n')}\n`).toMatchFileSnapshot('fixtures/interface.txt');
});
