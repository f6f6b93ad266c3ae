it("exits", () => process.exit(0));
it("crashes", () => void process.kill(process.pid, "SIGKILL"));
it("spins", () => {
  for (;;);
});
