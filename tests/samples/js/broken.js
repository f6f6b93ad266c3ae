throw new Error("cannot load");
it("never loads", () => {});
