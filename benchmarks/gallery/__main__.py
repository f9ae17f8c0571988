import sys

from benchmarks.gallery.build import main

main(sys.argv[1:])
