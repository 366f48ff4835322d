// The small pieces that every view uses.
import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { safe } from '../../../model/words.ts';
import type { Answer } from './ask.ts';

export type Tone = 'error' | 'warning' | 'note' | 'good';

const SIGNS: Record<Tone, string> = { error: '✕', warning: '▲', note: '●', good: '✓' };
const PAGE = 40;

/** Each tone has a shape as well as a colour. */
export function Sign({ tone }: { tone: Tone }): VNode {
  return (
    <span class={`sign ${tone}`} aria-hidden="true">
      {SIGNS[tone]}
    </span>
  );
}

/** Text from the input, with its control characters shown. */
export function Plain({ text }: { text: string }): VNode {
  return <>{safe(text)}</>;
}

/** Draws the first rows, more on request, and all for printing. The browser lays out only those in view. */
export function LongList<T>({
  items,
  row,
  first = PAGE,
  kind = 'rows',
}: {
  items: readonly T[];
  row: (item: T) => ComponentChildren;
  first?: number;
  kind?: string;
}): VNode {
  const [shown, setShown] = useState(first);
  const list = useRef<HTMLUListElement>(null);
  useEffect(() => {
    const showAll = (): void => setShown(Infinity);
    addEventListener('beforeprint', showAll);
    return (): void => removeEventListener('beforeprint', showAll);
  }, []);
  const left = items.length - shown;
  const show = (more: number): void => {
    setShown(shown + more);
    list.current?.children[shown]?.querySelector('a')?.focus();
  };
  return (
    <>
      <ul class={kind} ref={list}>
        {items.slice(0, shown).map((item) => (
          <li>{row(item)}</li>
        ))}
      </ul>
      {left > 0 && (
        <p class="actions">
          {left > 5 * PAGE && <button onClick={() => show(5 * PAGE)}>Show {5 * PAGE} more</button>}
          <button onClick={() => show(left)}>Show all {items.length}</button>
        </p>
      )}
    </>
  );
}

export function Awaited<T>({
  answer: { value, error },
  children,
}: {
  answer: Answer<T>;
  children: (value: T) => ComponentChildren;
}): VNode {
  if (error !== undefined)
    return (
      <p role="alert">
        This cannot be shown: <Plain text={error} />.
      </p>
    );
  return value === undefined ? (
    <p role="status" class="working">
      Working…
    </p>
  ) : (
    <>{children(value)}</>
  );
}

export function Bar({ share, tone }: { share: number; tone?: Tone }): VNode {
  return (
    <span class="bar" aria-hidden="true">
      <span class={tone} style={{ width: `${Math.min(100, Math.max(1, 100 * share))}%` }} />
    </span>
  );
}

export function Table({
  head,
  rows,
}: {
  head: readonly string[];
  rows: readonly (readonly ComponentChildren[])[];
}): VNode {
  return (
    <div class="wide" tabIndex={0} role="group" aria-label={head.join(', ')}>
      <table>
        <thead>
          <tr>
            {head.map((each) => (
              <th scope="col">{each}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((cells) => (
            <tr>
              {cells.map((cell) => (
                <td>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
