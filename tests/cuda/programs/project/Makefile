NVCC ?= nvcc

run: program
	./program

program: main.o
	$(NVCC) $(LINK_FLAGS) main.o -o $@

main.o: main.cu
	$(NVCC) -c main.cu
