type Listener = (...parameters: never[]) => void;

export class Emitter<Events extends { [Name in keyof Events]: Listener }> {
  // Replaced and never changed, so that a listener may subscribe or unsubscribe while it is being called.
  private readonly listeners = new Map<keyof Events, readonly Listener[]>();

  on<Name extends keyof Events>(name: Name, listener: Events[Name]): () => void {
    const own: Listener = (...parameters) => listener(...parameters);
    this.listeners.set(name, [...(this.listeners.get(name) ?? []), own]);
    return () =>
      void this.listeners.set(
        name,
        this.listeners.get(name)!.filter((each) => each !== own),
      );
  }

  emit<Name extends keyof Events>(name: Name, ...parameters: Parameters<Events[Name]>): void {
    for (const listener of this.listeners.get(name) ?? []) {
      try {
        listener(...(parameters as never[]));
      } catch (error) {
        raiseLater(error);
      }
    }
  }
}

/** An error in the game's code surfaces as any uncaught one does, but not from the middle of a snapshot. */
export function raiseLater(error: unknown): void {
  queueMicrotask(() => {
    throw error;
  });
}
