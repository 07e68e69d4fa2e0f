module trainer {
  requires dev.lanestep;
}
