import { anyText, someFields } from '../decode.ts';
import type { KubeObject } from '../objects.ts';
import { defineKind, type Kind } from './kind.ts';

export type EventObject = KubeObject & {
  type?: string;
  reason?: string;
  message?: string;
  involvedObject?: { kind?: string; name?: string };
};

/** A message can quote anything, so only these words of it are kept. */
const KNOWN_WORDS =
  /failed to assign an IP address|no IP addresses available|failed to allocate for range|Multi-Attach error|(secret|configmap) "[\w.-]+" not found/i;

export const EVENT_KIND: Kind = defineKind(
  'Event',
  'Namespaced',
  {
    type: anyText,
    reason: anyText,
    message: (value) => KNOWN_WORDS.exec(anyText(value) ?? '')?.[0],
    involvedObject: someFields({ kind: anyText, name: anyText }),
  },
  { unknown: 'drop' },
);
