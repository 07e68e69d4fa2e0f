package dev.lanestep.internal.routine;

import dev.lanestep.internal.memory.ElementType;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Scratch;
import dev.lanestep.internal.memory.Tiles;
import dev.lanestep.internal.rule.Now;
import dev.lanestep.internal.rule.Routine;
import dev.lanestep.internal.rule.Site;
import dev.lanestep.internal.rule.Stage;
import dev.lanestep.kernel.Late;
import dev.lanestep.kernel.derived.AdafactorDirectionStep;
import dev.lanestep.kernel.derived.AdafactorMoveStep;
import java.util.Arrays;

/**
 * Adafactor: after a pass for a matrix's {@link Factors}, one for the norm of the direction, and
 * one that moves the weights. Both work out the direction, a block at a time.
 */
public final class AdafactorRoutine implements Routine {
  /** An {@code epsilon1} of 0 stands for the spacing of the weights' type at 1. */
  public record Settings(
      double beta2Decay,
      double epsilon1,
      double epsilon2,
      double clipThreshold,
      double weightDecay) {}

  private static final long WORK_PER_PASS = 2;

  private final Settings settings;
  private final Site site;
  private final double relativeRate;
  private final Blocks blocks = new Blocks();
  private final Factors factors;
  private final Late rootOfRate = new Late();
  private final Memory[] variances = new Memory[1];
  private final Stage directMatrix;
  private final Stage directVector;
  private final Stage moveMatrix;
  private final Stage moveVector;
  private final Site.Task measure = onBlocks(this::measureBlock);
  private final Site.Task move = onBlocks(this::moveBlock);

  public AdafactorRoutine(Settings settings, Now now, Site site) {
    this.settings = settings;
    this.site = site;
    Memory p = site.weights();
    Memory block = site.scratch().window(Factors.BLOCK, 1);
    Memory variance = site.state()[2];
    double spacing = p.type == ElementType.FLOAT ? Math.ulp(1f) : Math.ulp(1.0);
    double epsilon = settings.epsilon1 == 0 ? spacing : settings.epsilon1;
    double cap = 1 / epsilon;
    double share = StrictMath.pow((double) now.t, settings.beta2Decay);
    double gain = now.gain();
    double shrink = 1 - now.rate * settings.weightDecay;
    relativeRate = Math.min(now.rate, 1 / Math.sqrt((double) now.t));
    factors = new Factors(site, blocks, gain, share, epsilon);
    directMatrix =
        site.stage(new AdafactorDirectionStep(false, 0, 0, gain, cap), block, site.gradient());
    directVector =
        site.stage(
            new AdafactorDirectionStep(true, 1 - share, gain * Math.sqrt(share), gain, cap),
            block,
            site.gradient(),
            variance);
    moveMatrix =
        site.lastOnGradient(new AdafactorMoveStep(false, gain, cap, shrink, rootOfRate), p, block);
    moveVector =
        site.lastOnGradient(
            new AdafactorMoveStep(true, gain, cap, shrink, rootOfRate), p, variance);
  }

  private Site.Task onBlocks(Blocks.Visitor visitor) {
    return (from, to, local, tiles) -> blocks.visit(from, to, visitor, local, tiles);
  }

  @Override
  public long reserve() {
    blocks.cut(site.shape(), site.weights().length);
    factors.reserve();
    site.scratch().reserveNumbers(blocks.parts);
    return 3 * WORK_PER_PASS * site.weights().length;
  }

  @Override
  public void run() {
    Memory p = site.weights();
    blocks.cut(site.shape(), p.length);
    if (blocks.isVector) {
      variances[0] = site.state()[2];
    } else {
      factors.advance();
    }
    double[] norms = site.scratch().numbers();
    Arrays.fill(norms, 0, blocks.parts, 0);
    site.share(blocks.parts, WORK_PER_PASS * p.length, measure);
    double root = Math.sqrt(p.length);
    double excess = site.combine(norms, 0, blocks.parts) / root / settings.clipThreshold;
    double rms = site.norm(p, p.length) / root;
    double size = Math.max(settings.epsilon2, Double.isFinite(rms) ? rms : 0) * relativeRate;
    rootOfRate.value = Math.sqrt(size) / Math.sqrt(Math.max(1, excess));
    site.noteMove(size * Math.min(1, excess) * settings.clipThreshold * root);
    site.share(blocks.parts, WORK_PER_PASS * p.length, move);
  }

  private void measureBlock(
      int part, int at, int count, int row, int column, Scratch local, Tiles tiles) {
    Memory u = local.window(Factors.BLOCK, at);
    if (blocks.isVector) {
      directVector.run(u, at, site.gradient(), at, variances, count, tiles);
    } else {
      factors.fill(local, count, row, column);
      directMatrix.run(u, at, site.gradient(), at, Memory.NONE, count, tiles);
    }
    double[] norms = site.scratch().numbers();
    double norm = site.normOfChunk(local.array(Factors.BLOCK), 0, count, tiles);
    norms[part] = norms[part] == 0 ? norm : StrictMath.hypot(norms[part], norm);
  }

  private void moveBlock(
      int part, int at, int count, int row, int column, Scratch local, Tiles tiles) {
    if (blocks.isVector) {
      moveVector.run(site.weights(), at, site.gradient(), at, variances, count, tiles);
    } else {
      factors.fill(local, count, row, column);
      Memory[] block = local.after(Memory.NONE, local.window(Factors.BLOCK, at));
      moveMatrix.run(site.weights(), at, site.gradient(), at, block, count, tiles);
    }
  }
}
