import type { Source } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';
import { MAX_NODES } from '../../model/limits.ts';

const LETTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';
const RANGE = /^(\d{0,9}|[a-z]):(\d{1,9}|[a-z])(?::([1-9]\d{0,8}))?$/i;
const LONGEST = 300;

function rangeOf(range: string, most: number, source: Source): string[] {
  const refuse = (problem: string): never => {
    throw new InputError(problem, source);
  };
  const [, first = '', last = '', step = '1'] =
    RANGE.exec(range) ?? refuse('a host range is written as [1:3], [01:10], [a:c] or [1:9:2]');
  const lettered = /[a-z]/i.test(last);
  const [from, to] = [first, last].map((end) => (lettered ? LETTERS.indexOf(end) : Number(end))) as [number, number];
  if (lettered !== /[a-z]/i.test(first)) refuse('a host range runs between two numbers or two letters');
  if (lettered && from > to) refuse('a range of letters must not run backwards');
  const width = /^0./.test(first) ? first.length : 0;
  if (width > 0 && last.length !== width) refuse('both ends of a zero-padded range must have the same length');
  const length = Math.max(0, Math.floor((to - from) / Number(step)) + 1);
  if (length > most) refuse(`this range makes more than the limit of ${MAX_NODES} hosts`);
  return Array.from({ length }, (_, at) => from + at * Number(step)).map((value) =>
    lettered ? LETTERS.charAt(value) : String(value).padStart(width, '0'),
  );
}

/** The hosts that a pattern such as `node[01:10].example.com:2222` stands for, without the port. */
export function expandHosts(pattern: string, source: Source): string[] {
  const bracketedAddress = /^\[([\da-f:]*::[\da-f:]*|(?:[\da-f]+:){7}[\da-f]+)\]:\d+$/i.exec(pattern);
  if (bracketedAddress) return [bracketedAddress[1]!];
  // After the split, the ranges are at the odd indexes.
  const pieces = pattern.split(/\[([^[\]]{0,40})\]/);
  const plain = pieces.map((piece, at) => (at % 2 === 0 ? piece : '0')).join('');
  if (pattern.length > LONGEST || !/^\w[\w.-]*(:\d+)?$|^[\da-f]*(:[\da-f]*){2,7}$/i.test(plain))
    throw new InputError('expected a host name, a range of hosts or a [group] header', source);
  if (plain.split(':').length === 2) pieces.push(pieces.pop()!.replace(/:\d+$/, ''));
  return pieces.reduce(
    (hosts, piece, at) => {
      const endings = at % 2 === 0 ? [piece] : rangeOf(piece, MAX_NODES / Math.max(1, hosts.length), source);
      return hosts.flatMap((host) => endings.map((ending) => host + ending));
    },
    [''],
  );
}
