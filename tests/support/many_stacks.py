"""Large folded inputs for the benchmarks of the flame graph, the same on every run."""

import random

WORDS = ("buffer cache codec decode dispatch encode filter flush handle index lock lookup merge "
         "parse poll queue read request route scan session socket store table write").split()


def function_names(generator, count):
    def name(number):
        first, second, third = generator.sample(WORDS, 3)
        return generator.choice([f"{first}_{second}_{number}",
                                 f"{first}::{second.title()}<{third}>::{third}{number}",
                                 f"org/{first}/{second.title()}{number}.{third}"])

    return [name(number) for number in range(count)]


def of_a_program(generator):
    """Walks of a call graph, in which each function has a few callees and a favourite."""
    names = function_names(generator, 5000)
    callees = {name: generator.sample(names, 4) for name in names}
    while True:
        stack = ["server", "main", names[0]]
        for turn in generator.choices(range(4), (85, 9, 4, 2), k=generator.randint(8, 40)):
            stack.append(callees[stack[-1]][turn])
        yield stack


def at_random(generator):
    """Stacks that share almost nothing, which is the worst case for a tree."""
    names = function_names(generator, 5000)
    while True:
        yield ["server", *generator.choices(names[:8], k=2),
               *generator.choices(names, k=generator.randint(8, 30))]


def with_own_names(generator):
    """Each stack ends in a function that no other has, as generated or unnamed code does."""
    for number, stack in enumerate(of_a_program(generator)):
        yield [*stack[:12], f"generated_{number}"]


SHAPES = {"a program's": of_a_program, "random": at_random, "many-named": with_own_names}


def write(path, shape, count):
    """Writes so many distinct stacks, sorted as the folding tools leave them."""
    generator = random.Random(count)
    counts = {}
    for stack in SHAPES[shape](generator):
        line = ";".join(stack)
        counts[line] = counts.get(line, 0) + generator.randint(1, 20)
        if len(counts) == count:
            break
    with open(path, "w") as file:
        file.writelines(f"{line} {counts[line]}\n" for line in sorted(counts))
    return path
