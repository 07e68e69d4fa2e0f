package dev.lanestep.dl4j;

import org.nd4j.linalg.learning.config.IUpdater;

/** Whose arithmetic a benchmark times. */
public enum Contender {
  DL4J,
  LANESTEP;

  IUpdater updater(Kind kind) {
    return this == DL4J ? kind.defaults() : LanestepUpdater.of(kind.defaults());
  }
}
