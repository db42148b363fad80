export const counters = new Map<string, number>();

export function increment(name: string): void {
  counters.set(name, (counters.get(name) ?? 0) + 1);
}
